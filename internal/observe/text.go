package observe

import (
	"strconv"
	"strings"
	"unicode"
)

// SpellOut writes as escapes, such as \x1b, the characters of users' text that a
// terminal would obey or that reorder text, except those in keep.
func SpellOut(text, keep string) string {
	control := func(r rune) bool {
		return (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) && !strings.ContainsRune(keep, r)
	}
	if text = strings.ToValidUTF8(text, string(unicode.ReplacementChar)); !strings.ContainsFunc(text, control) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if control(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
