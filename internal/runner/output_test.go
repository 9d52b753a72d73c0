package runner_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

func TestBinaryDataPassesThrough(t *testing.T) {
	m := newMachine(t)
	m.serve()
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w := m.start("cat")
	_, err := w.input.Write(data)
	m.must(err)
	m.expect(w, ok, string(data), "")
	id := m.only(job.Succeeded).ID
	var lines int64
	for _, line := range m.lines(id) {
		lines += max(1, line.Cut)
	}
	same(m, "lines", lines, int64(strings.Count(string(data), "\n")+1))
}

func TestOutputIsFollowedLive(t *testing.T) {
	m := newMachine(t)
	m.serve()
	w := m.start("cat")
	id := m.only(job.Running).ID
	for _, want := range []string{"line\n", "line\nline\n"} {
		_, err := io.WriteString(w.input, "line\n")
		m.must(err)
		m.until("the line", func() bool { return m.log(id, joblog.Stdout) == want })
	}
	m.expect(w, ok, "line\nline\n", "")
}

func TestLongOutputKeepsHeadAndTail(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		away, cut bool
		lines     int
	}{"just fits": {lines: 110_000}, "flood": {lines: 999_999, cut: true}, "spooled flood": {away: true, lines: 999_999, cut: true}} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if !c.away {
				m.serve()
			}
			w := m.start("seq", fmt.Sprint(c.lines))
			same(m, "ending", w.end(), ok)
			same(m, "lines passed on", strings.Count(w.stdout.String(), "\n"), c.lines)
			if c.away {
				m.serve()
			}
			j := m.only(job.Succeeded)
			lines, next := m.lines(j.ID), int64(1)
			for i, line := range lines {
				if line.Cut == 0 && line.Line != strconv.FormatInt(next, 10) || line.Cut > 0 && min(i, len(lines)-i) < 10_000 {
					t.Fatalf("line %d of %d is %q, want %d", i, len(lines), line.Line, next)
				}
				next += max(1, line.Cut)
			}
			same(m, "lines accounted for", next-1, int64(c.lines))
			same(m, "cut", j.Log.Cut, c.cut)
		})
	}
}

func TestBurstThatFitsTheLogIsKeptWhole(t *testing.T) {
	m := newMachine(t)
	var text strings.Builder
	for i := range 7000 {
		fmt.Fprintln(&text, i, strings.Repeat("word ", 200))
	}
	m.run(ok, text.String(), "", "cat", m.write("burst", text.String()))
	m.serve()
	same(m, "log", m.log(m.only(job.Succeeded).ID, joblog.Stdout), text.String())
}

func TestEndlessLineIsCut(t *testing.T) {
	m := newMachine(t)
	m.serve()
	w := m.prepare("sh", "-c", `head -c 20000000 /dev/zero | tr '\0' x; printf '\nafter'`)
	w.Stdout = nil
	m.must(w.Start())
	m.expect(w, ok, "", "")
	// The cut falls inside a word, so the 128 bytes that could be half a secret go too.
	same(m, "log", m.log(m.only(job.Succeeded).ID, joblog.Stdout), strings.Repeat("x", joblog.MaxLineBytes-128-len("… [cut]"))+"… [cut]\nafter\n")
}

func TestClosedStdoutReachesTheCommand(t *testing.T) {
	m := newMachine(t)
	m.serve()
	reader, writer, err := os.Pipe()
	m.must(err)
	w := m.prepare("yes")
	w.Stdout = writer
	m.must(errors.Join(w.Start(), writer.Close()))
	line, err := bufio.NewReader(reader).ReadString('\n')
	m.must(errors.Join(err, reader.Close()))
	same(m, "line", line, "y\n")
	m.expect(w, "signal: broken pipe", "", "")
	same(m, "error", m.only(job.Failed).Error, "killed by SIGPIPE")
}

func TestBackgroundChildNeitherHoldsTheWrapperNorDies(t *testing.T) {
	m := newMachine(t)
	m.serve()
	reader, writer, err := os.Pipe()
	m.must(err)
	release, releaser, err := os.Pipe()
	m.must(err)
	w := m.prepare("sh", "-c", "(read x <&3; echo late; echo later) & echo early")
	w.Stdout, w.Stderr, w.ExtraFiles = writer, nil, []*os.File{release}
	m.must(errors.Join(w.Start(), writer.Close(), release.Close()))
	same(m, "ending", w.end(), ok)
	same(m, "log", m.log(m.only(job.Succeeded).ID, joblog.Stdout), "early\n")
	m.must(releaser.Close())
	out, err := io.ReadAll(reader)
	m.must(err)
	same(m, "stdout", string(out), "early\nlate\nlater\n")
}

func TestSecretsAreMaskedBeforeAnyDisk(t *testing.T) {
	m := newMachine(t)
	m.serve(`redact: {patterns: ['acme_[0-9]{4}']}`)
	m.signalDaemon(syscall.SIGTERM)
	m.write("script", `printf 'password=hun' >&2; echo > half; read x; echo 'ter2 acme_1234' >&2
echo '-----BEGIN RSA PRIVATE KEY-----'; sleep 0.05; echo MIIEowIBAAKCAQEAhunter2hunter2hunter2abcd; exit 1`)
	w := m.start("--label", "note=acme_1234", "sh", "script", "--token", "hunter2", "acme_1234")
	m.awaitFile("half")
	same(m, "ending", w.end(), "exit status 1")
	same(m, "stderr", w.stderr.String(), "password=hunter2 acme_1234\n")
	m.nowhere("hunter2", "acme_1234")
	m.serve()
	j := m.only(job.Failed)
	same(m, "command", j.Command, "sh script --token [REDACTED] [REDACTED]")
	same(m, "error", j.Error, "password=[REDACTED] [REDACTED]")
	same(m, "stdout", m.log(j.ID, joblog.Stdout), "[REDACTED]\n[REDACTED]\n")
	m.nowhere("hunter2", "acme_1234")
}

// nowhere checks every file in the daemon's directory.
func (m *machine) nowhere(secrets ...string) {
	m.Helper()
	m.must(filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // a directory has none
		for _, secret := range secrets {
			if strings.Contains(string(content), secret) {
				m.Errorf("%s holds %q", path, secret)
			}
		}
		return nil
	}))
}
