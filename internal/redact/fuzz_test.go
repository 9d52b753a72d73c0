package redact

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzMasking(f *testing.F) {
	for _, example := range slices.Concat(secretCases, cleanCases, hostile, []string{strings.Join(rsaKey, "\n"), `C:\a\b ~/c /home/d E/f`}) {
		in, _ := split(example)
		f.Add(in)
	}
	for in := range jsonCases {
		f.Add(in)
	}
	m := New(Options{Paths: true, Patterns: []*regexp.Regexp{regexp.MustCompile(`Z[A-Z]{3}|ED`)}})
	f.Fuzz(func(t *testing.T, in string) {
		for _, once := range []string{m.Text(in), m.Args(strings.Split(in, " "))} {
			if twice := m.Text(once); twice != once || !utf8.ValidString(once) {
				t.Errorf("%q became %q, then %q", in, once, twice)
			}
		}
		for _, name := range []string{in, "auth", "pwd"} {
			if once := m.Field(name, in); m.Field(name, once) != once {
				t.Errorf("Field(%q, %q) does not settle", name, in)
			}
		}
		log := maskLines(m.Lines(), strings.Split(in, "\n")...)
		if again := maskLines(m.Lines(), log...); !slices.Equal(again, log) {
			t.Errorf("the log %q became %q, then %q", in, log, again)
		}
		if once, err := m.JSON(jsontext.Value(in)); err == nil && in != "" {
			if twice, err := m.JSON(once); err != nil || string(twice) != string(once) {
				t.Errorf("%s became %s, then %s, %v", in, once, twice, err)
			}
		}
	})
}
