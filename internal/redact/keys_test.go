package redact

import (
	"slices"
	"strings"
	"testing"
)

func keyLines(label string) []string {
	return []string{"-----BEGIN " + label + "-----", random(64), random(64), "Zm9v", "-----END " + label + "-----"}
}

var rsaKey = keyLines("RSA " + keyLabel)

func maskLines(l *Lines, lines ...string) (masked []string) {
	for _, line := range lines {
		masked = append(masked, l.Mask(line))
	}
	return masked
}

func TestKeyBlocksInText(t *testing.T) {
	certificate := strings.Join(keyLines("CERTIFICATE"), "\n")
	for _, example := range []string{
		"before\n«" + strings.Join(rsaKey, "\n") + "»\nafter",
		"bad key «" + strings.Join(keyLines("PGP "+keyLabel+" BLOCK"), "\r\n") + "»: rejected",
		`{"pem":"«` + strings.Join(keyLines(keyLabel), `\n`) + `»\n","n":1}`,
		"«" + strings.Join(rsaKey, " ") + "» and «" + strings.Join(rsaKey, "") + "»",
		"private_key=\"«" + strings.Join(rsaKey, "\n") + "»\" next",
		"pem:\n  «" + strings.Join(rsaKey, "\n  ") + "»\nnext: 1",
		"«" + strings.Join(rsaKey[:3], "\n") + "»\nthe job was killed",
		"cut «" + strings.Join(rsaKey[:2], `\n`) + "»",
		"expected «" + rsaKey[0] + "» at the start",
		certificate,
	} {
		in, want := split(example)
		if got := standard.Text(in); got != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", in, got, want)
		}
	}
}

func TestKeyBlocksInLogs(t *testing.T) {
	for _, prefix := range []string{"", "    ", "12:00:01 web | "} {
		lines := standard.Lines()
		for _, line := range rsaKey {
			if got := lines.Mask(prefix + line); got != prefix+Mask {
				t.Errorf("Mask(%q) = %q", prefix+line, got)
			}
		}
		if got := lines.Mask(random(64)); got != random(64) {
			t.Errorf("after the block: %q", got)
		}
	}
}

func TestEncryptedKeyIsMaskedPastItsHeaders(t *testing.T) {
	got := maskLines(standard.Lines(), rsaKey[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00", "", rsaKey[1])
	if got[4] != Mask {
		t.Errorf("got %q", got)
	}
}

func TestUnterminatedBlockDoesNotCostTheLog(t *testing.T) {
	lines := standard.Lines()
	rest := append(slices.Repeat([]string{"the job goes on"}, maxStrayLines), "Done", random(64))
	if got := maskLines(lines, append(rsaKey[:2:2], rest...)...); !slices.Equal(got[2:], rest) {
		t.Errorf("got %q", got)
	}
	lines.Mask(rsaKey[0])
	if got := maskLines(lines, slices.Repeat(rsaKey[1:2], maxKeyLines+1)...); got[maxKeyLines-1] != Mask || got[maxKeyLines] == Mask {
		t.Errorf("the block must end after %d lines", maxKeyLines)
	}
}

func TestSkipLeavesTheStateThatMaskWould(t *testing.T) {
	log := slices.Concat([]string{"a", ""}, rsaKey, []string{"b"}, rsaKey[:2], slices.Repeat([]string{"c d"}, 8), rsaKey, rsaKey[1:2])
	want := maskLines(standard.Lines(), log...)
	for from := range log {
		for to := from + 1; to < len(log); to++ {
			lines := standard.Lines()
			maskLines(lines, log[:from]...)
			lines.Skip([]byte(strings.Join(log[from:to], "\n") + "\n"))
			if got := maskLines(lines, log[to:]...); !slices.Equal(got, want[to:]) {
				t.Fatalf("after skipping lines %d to %d: %q", from, to, got)
			}
		}
	}
}
