package runner

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"jobsd/internal/joblog"
	"jobsd/internal/runner/spool"
)

// numbered returns a log's lines by their numbers, its size, and the number that it ends at.
func numbered(t *testing.T, log iter.Seq[spool.Batch]) (lines map[int64]string, size, end int64) {
	lines = make(map[int64]string)
	for batch := range log {
		body, err := io.ReadAll(batch.Lines)
		if err != nil || batch.From < end {
			t.Fatalf("a batch from %d follows %d: %v", batch.From, end, err)
		}
		size, end = size+batch.Lines.Size(), batch.From
		for line := range bytes.Lines(body) {
			lines[end] = joblog.Decode(line).Line
			end++
		}
	}
	return lines, size, end
}

func captured(text string, random *rand.Rand) *capture {
	s := splitter{capture: newCapture(), stream: joblog.Stdout}
	for data := []byte(text); len(data) > 0; {
		n := min(len(data), 1+random.IntN(1<<random.IntN(17)))
		s.write(data[:n], time.Unix(1, 0))
		data = data[n:]
	}
	s.close()
	return s.capture
}

func TestLinesKeepTheirNumbersHoweverTheyAreWrittenOrCut(t *testing.T) {
	for seed, room := range []int64{0, 300 << 10, 1 << 20, 8 << 20} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		want := make([]string, 3000)
		for i := range want {
			want[i] = fmt.Sprint(i, strings.Repeat(" .", random.IntN(1<<random.IntN(16))))
		}
		lines, size, end := numbered(t, captured(strings.Join(want, "\n"), random).within(room, builtIn))
		if size > room || end != int64(len(want)) || room > 0 && (lines[0] == "" || lines[end-1] == "") {
			t.Errorf("room %d: got %d lines in %d bytes, up to %d", room, len(lines), size, end)
		}
		for number, line := range lines {
			if line != want[number] {
				t.Fatalf("room %d: line %d is %.20q", room, number, line)
			}
		}
	}
}

func TestSecretAtACutStaysMasked(t *testing.T) {
	const material = "MIIEowIBAAKCAQEAhunter2hunter2hunter2hunter2hunter2hunter2abcdef\n"
	key := "-----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat(material, 900) + "-----END RSA PRIVATE KEY-----\n"
	token := " ghp_" + strings.Repeat("hunter2", 5) + "x "
	for name, text := range map[string]string{
		"keys in a flood":    strings.Repeat(key, 120),
		"an overlong line":   strings.Repeat(token, 10_000),
		"a line that shrank": "password=" + strings.Repeat("x", maxRawLine-30) + strings.Repeat(token, 3000),
	} {
		lines, _, _ := numbered(t, captured(text, rand.New(rand.NewPCG(1, 2))).within(1<<20, builtIn))
		if len(lines) == 0 {
			t.Errorf("%s: nothing is kept", name)
		}
		for number, line := range lines {
			if strings.Contains(line, "hunter") {
				t.Fatalf("%s: line %d shows the secret", name, number)
			}
		}
	}
}
