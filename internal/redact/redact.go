// Package redact masks secrets in what jobs report, before it reaches disk.
//
// Masking is idempotent, takes linear time, and returns clean text as it came,
// without allocating.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Mask is what stands where a secret was.
const Mask = "[REDACTED]"

// maxPasses bounds the search for text that masking leaves alone. Real text
// needs two passes; the bound keeps contrived text linear.
const maxPasses = 8

// Options choose what is hidden besides the built-in forms of secrets.
type Options struct {
	// Paths shrinks file paths under well-known roots to …/basename.
	Paths bool
	// Patterns are matched against each line; a whole match is masked.
	Patterns []*regexp.Regexp
}

// Masker masks text. It is immutable and safe for concurrent use.
type Masker struct {
	paths    bool
	patterns []*regexp.Regexp
}

// New returns a Masker.
func New(options Options) *Masker {
	return &Masker{paths: options.Paths, patterns: slices.Clone(options.Patterns)}
}

// Text masks a job's free text, which may have many lines, and replaces invalid UTF-8.
func (m *Masker) Text(s string) string { return m.settle(s, m.paths) }

// Field masks a named value, such as a label: all of it when the name says that
// it is a secret, else as Text does.
func (m *Masker) Field(name, value string) string { return m.field(kindOf(name), value) }

func (m *Masker) field(k kind, value string) string {
	// The masked value is judged too, since that is what the next call sees.
	if masked := m.Text(value); !k.hides(value) && !k.hides(masked) {
		return masked
	}
	return Mask
}

// settle masks until nothing changes. One replacement can expose another match,
// and callers rely on masked text comparing equal when it is masked again.
func (m *Masker) settle(s string, paths bool) string {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, string(utf8.RuneError))
	}
	for range maxPasses {
		masked := m.maskSecrets(maskKeyBlocks(s))
		if paths {
			masked = shrinkPaths(masked)
		}
		if masked == s {
			return s
		}
		s = masked
	}
	return Mask
}

func (m *Masker) maskSecrets(s string) string {
	found := scan{text: s}
	found.builtIn()
	for _, pattern := range m.patterns {
		found.pattern(pattern)
	}
	return found.masked()
}
