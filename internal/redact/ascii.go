package redact

import "strings"

// charset is a set of bytes.
type charset [256]bool

func setOf(chars string) *charset {
	var set charset
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return &set
}

const (
	upperChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars = "abcdefghijklmnopqrstuvwxyz"
	digitChars = "0123456789"
	alnumChars = upperChars + lowerChars + digitChars
	spaceChars = " \t\r\n\v\f\x00\x1b"
	quoteChars = "\"'`"
)

var (
	uppers    = setOf(upperChars)
	lowers    = setOf(lowerChars)
	digits    = setOf(digitChars)
	letters   = setOf(upperChars + lowerChars)
	alnums    = setOf(alnumChars)
	blanks    = setOf(" \t")
	spaces    = setOf(spaceChars)
	quotes    = setOf(quoteChars)
	newlines  = setOf("\r\n")
	wordEnds  = setOf(spaceChars + quoteChars + "<>")
	nameChars = setOf(alnumChars + "_-.")
	base64Std = setOf(alnumChars + "+/=")
)

// at reports whether s has a byte at i, and that byte is in the set.
func (set *charset) at(s string, i int) bool { return i >= 0 && i < len(s) && set[s[i]] }

// skip returns the first position from i on that is not in the set.
func (set *charset) skip(s string, i int) int {
	for i < len(s) && set[s[i]] {
		i++
	}
	return i
}

// find returns the first position from i on that is in the set, or the end of s.
func (set *charset) find(s string, i int) int {
	for i < len(s) && !set[s[i]] {
		i++
	}
	return i
}

// back returns the start of the run in the set that ends at i, at least floor.
func (set *charset) back(s string, i, floor int) int {
	for i > max(floor, 0) && set[s[i-1]] {
		i--
	}
	return i
}

func (set *charset) all(s string) bool { return set.skip(s, 0) == len(s) }

func (set *charset) some(s string) bool { return set.find(s, 0) < len(s) }

// byteAt is s[i], or zero outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// hasPrefixFold reports whether s starts with the lower-case prefix, in any case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := s[i]; c != prefix[i] && (!uppers[c] || c|0x20 != prefix[i]) {
			return false
		}
	}
	return true
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && hasPrefixFold(s[len(s)-len(suffix):], suffix)
}

// wordList is lower-case words that match in any case.
type wordList []string

func (list wordList) has(s string) bool {
	for _, word := range list {
		if len(s) == len(word) && hasPrefixFold(s, word) {
			return true
		}
	}
	return false
}

// ending returns the first word of the list that s ends with, or "".
func (list wordList) ending(s string) string {
	for _, word := range list {
		if hasSuffixFold(s, word) {
			return word
		}
	}
	return ""
}

var colourChars = setOf(digitChars + ";")

// skipColour steps over the terminal colour codes at i.
func skipColour(s string, i int) int {
	for strings.HasPrefix(s[i:], "\x1b[") {
		end := colourChars.skip(s, i+2)
		if byteAt(s, end) != 'm' {
			break
		}
		i = end + 1
	}
	return i
}

// startsWord reports whether a word starts at i. The last letter of an escape
// such as \n or %3D, or of a colour code, does not belong to the word.
func startsWord(s string, i int) bool {
	return !alnums.at(s, i-1) || byteAt(s, i-2) == '\\' || byteAt(s, i-3) == '%' ||
		s[i-1] == 'm' && byteAt(s, colourChars.back(s, i-1, i-24)-2) == '\x1b'
}
