package job

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits on one job. Free text past its limit is cut; anything else is refused.
const (
	MaxBytes        = 256 << 10
	MaxNameBytes    = 200
	MaxErrorBytes   = 8 << 10
	MaxCommandBytes = 8 << 10
	MaxMessageBytes = 4 << 10
	MaxLabels       = 64
	MaxLabelName    = 100
	MaxLabelBytes   = 256
	MaxInputs       = 100
	MaxDataBytes    = 16 << 10
	MaxDataDepth    = 32
	MaxReportEvents = 10_000
	MinLease        = time.Second
	MaxLease        = 365 * 24 * time.Hour
)

// CutMark ends text that was cut.
const CutMark = "… [cut]"

// InvalidError is input that cannot be accepted.
type InvalidError struct {
	// Field is empty when the input is wrong as a whole.
	Field   string
	Problem string
}

func (e *InvalidError) Error() string {
	if e.Field == "" {
		return e.Problem
	}
	return e.Field + ": " + e.Problem
}

// Invalid returns an InvalidError.
func Invalid(field, problem string) error { return &InvalidError{Field: field, Problem: problem} }

// CheckStream returns an InvalidError unless name can name a stream.
func CheckStream(name string) error { return CheckName("stream", name) }

// CheckName returns an InvalidError for field unless name is 1 to MaxNameBytes of printable UTF-8.
func CheckName(field, name string) error {
	switch {
	case name == "":
		return Invalid(field, "is required")
	case len(name) > MaxNameBytes:
		return Invalid(field, fmt.Sprintf("is %d bytes long; at most %d are allowed", len(name), MaxNameBytes))
	}
	for _, r := range name {
		if !printable(r) {
			return Invalid(field, fmt.Sprintf("must be printable UTF-8, and has %+q", r))
		}
	}
	return nil
}

func checkOptionalName(field, name string) error {
	if name == "" {
		return nil
	}
	return CheckName(field, name)
}

// printable allows the joiners, which some scripts and emoji need.
func printable(r rune) bool {
	return r != utf8.RuneError && (unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r))
}

// longestWord is longer than a key or a token.
const longestWord = 128

// Cut shortens text to limit bytes, mark included. It does not end inside a
// word, because whoever masks the text next would not know half a secret.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(0, limit-len(CutMark))
	for floor := max(end-longestWord, end/2); end > floor && inWord(text[end-1]) && inWord(text[end]); {
		end--
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + CutMark
}

func inWord(c byte) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.ContainsRune("_-+/.", rune(c)))
}
