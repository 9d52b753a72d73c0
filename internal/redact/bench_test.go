package redact

import (
	"fmt"
	"strings"
	"testing"
)

var ordinaryLog = []string{
	`2026-03-01T02:00:01.123Z INFO sync finished repo=acme/data pages=12 records=3481 elapsed=1.52s`,
	`{"level":"info","ts":1772330401.5,"msg":"request served","path":"/api/v5/repos/acme/data/issues","status":200}`,
	`pg_dump: dumping contents of table "public.order_items"`,
	`Downloading https://example.org/releases/tool-1.4.2.tar.gz (14.2 MB), 3 seconds left`,
	`commit 3f786850e387550fdab836ed7e6dc881de23001b passed 214 checks with cache key linux-amd64`,
}

// hostile holds texts that, repeated, make a scanner that reads anything twice quadratic.
var hostile = []string{
	"key", "token=", "auth=", "auth=a,", `token="`, `token=\"`, "password ", "password: a ", "token=a&", "cookie:", "secret: |\n",
	"authorization: basic ", "a://b:", "://", "@tcp(", ":thin:a/", "sk-", "eyJ-", "curl -u ", "curl", "bearer ", `identified by "`,
	"/home/a B", "/", `=a:\`, ` a:/`, "-----BEGIN " + keyLabel + "-----", keyLabel + " ", "-", `token\`, "token=\x1b[", "auth=[",
}

func BenchmarkCleanLines(b *testing.B) {
	lines := standard.Lines()
	b.SetBytes(int64(len(strings.Join(ordinaryLog, ""))))
	b.ReportAllocs()
	for b.Loop() {
		for _, line := range ordinaryLog {
			lines.Mask(line)
		}
	}
}

func benchmarkText(b *testing.B, text string) {
	b.Helper()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		standard.Text(text)
	}
}

func BenchmarkCleanText(b *testing.B) { benchmarkText(b, strings.Join(ordinaryLog, "\n")) }

func BenchmarkSecrets(b *testing.B) {
	text, _ := split(strings.Join(secretCases, "\n"))
	benchmarkText(b, text)
}

func BenchmarkSkip(b *testing.B) {
	chunk, lines := []byte(strings.Repeat(strings.Join(ordinaryLog, "\n")+"\n", 128)), standard.Lines()
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		lines.Skip(chunk)
	}
}

// BenchmarkHostile shows linear time: the rate is the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range hostile {
		for _, size := range []int{16 << 10, 256 << 10} {
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) { benchmarkText(b, strings.Repeat(unit, size/len(unit))) })
		}
	}
}
