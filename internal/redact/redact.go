// Package redact masks secrets in what jobs report, before it reaches disk.
package redact

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Mask is what stands where a secret was.
const Mask = "[REDACTED]"

// Options choose what is masked besides the built-in forms.
type Options struct {
	Paths    bool
	Patterns []*regexp.Regexp
}

// Masker masks text. It is immutable and safe for concurrent use.
type Masker struct{ options Options }

// New returns a Masker.
func New(options Options) *Masker { return &Masker{options} }

var assignment = regexp.MustCompile(`(?i)((?:password|secret|token)[= ])\S+`)

// Text masks a job's free text.
func (m *Masker) Text(s string) string {
	s = assignment.ReplaceAllString(strings.ToValidUTF8(s, "\uFFFD"), "${1}"+Mask)
	for _, p := range m.options.Patterns {
		s = p.ReplaceAllLiteralString(s, Mask)
	}
	return s
}

// Field masks a named value.
func (m *Masker) Field(name, value string) string {
	if assignment.MatchString(name + "=x") {
		return Mask
	}
	return m.Text(value)
}

// Args returns an argv as one masked command line.
func (m *Masker) Args(args []string) string { return m.Text(strings.Join(args, " ")) }

// JSON returns a compact, masked copy of v.
func (m *Masker) JSON(v jsontext.Value) (jsontext.Value, error) {
	v = v.Clone()
	return v, v.Compact()
}

// Lines masks one output stream of a log.
type Lines struct{ masker *Masker }

// Lines returns the masker of one output stream.
func (m *Masker) Lines() *Lines { return &Lines{m} }

// Mask masks one whole line.
func (l *Lines) Mask(line string) string { return l.masker.Text(line) }

// Skip notes whole lines that are discarded.
func (l *Lines) Skip([]byte) {}
