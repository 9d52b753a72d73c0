package redact

import "strings"

// value is one word, or the text between quotes.
type value struct {
	span
	quoted bool
}

// shellQuote is how a shell writes a single quote inside single quotes.
const shellQuote = `'\''`

var (
	backslashes = setOf(`\`)
	closers     = setOf(spaceChars + quoteChars + `,;)]}\`)
)

// valueAt reads the value that starts at i.
func valueAt(text string, i int) value {
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, "{") && (len(rest) == 1 || closers.at(rest, 1) || rest[1] == '{'):
		return value{span: span{i, i}} // an object's members speak for themselves
	case strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, Mask) && opensList(text, i),
		strings.HasPrefix(rest, "b'"), strings.HasPrefix(rest, "$'"):
		i++
	}
	if strings.HasPrefix(text[i:], shellQuote) {
		start := i + len(shellQuote)
		return value{span{start, closingQuote(text, start, '\'', -1)}, true}
	}
	open := backslashes.skip(text, i)
	if !quotes.at(text, open) {
		return value{span: span{i, wordEnd(text, i)}}
	}
	end := closingQuote(text, open+1, text[open], open-i)
	unclosed := end == len(text) || newlines[text[end]]
	// In `prompt "Password:" "x"` the quote ends the text that holds the name.
	if closers.at(text, open+1) && text[open+1] != '\\' && (unclosed || !quotes.at(text, open+1) && enclosed(text, i, text[open])) {
		return value{span: span{i, i}}
	}
	return value{span{open + 1, end}, true}
}

// opensList tells a list of header values from a password that starts with a bracket.
func opensList(text string, i int) bool {
	return closers.at(text, i+1) || byteAt(text, i-1) == ':'
}

// enclosed reports whether an odd number of quotes comes shortly before i on its line.
func enclosed(text string, i int, quote byte) bool {
	odd := false
	for floor := max(0, i-maxReread); i > floor && !newlines[text[i-1]]; i-- {
		odd = odd != (text[i-1] == quote)
	}
	return odd
}

// closingQuote returns where quoted text ends, or else its line does. The opening
// quote had that many escapes before it: one in JSON inside JSON, three a level
// further in. With a negative number any quote closes.
func closingQuote(text string, start int, quote byte, escapes int) int {
	run := 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case newlines[c]:
			return i
		case c == '\\':
			run++
			continue
		case c != quote:
		case escapes < 0:
			return i
		case strings.HasPrefix(text[i:], shellQuote) && alnums.at(text, i+len(shellQuote)):
			i += len(shellQuote) - 1
		case strings.HasPrefix(text[i:], "''") && alnums.at(text, i+2): // doubled in SQL and YAML
			i++
		case run%(2*escapes+2) == escapes:
			return i - escapes
		}
		run = 0
	}
	return len(text)
}

var (
	wordStops   = setOf(spaceChars + quoteChars + `\&;,|<`)
	punctuation = setOf(`,;)]}\`)
)

// wordEnd returns the end of an unquoted value. Passwords hold punctuation too, so
// it ends a value only where the next field or the enclosing syntax clearly starts.
func wordEnd(text string, start int) int {
	end := wordStops.find(text, start)
	for end < len(text) && !endsWord(text, end) {
		end = wordStops.find(text, end+1)
	}
	return trimPunctuation(text, start, end)
}

func endsWord(text string, i int) bool {
	switch c, rest := text[i], text[i+1:]; {
	case spaces[c]:
		return true
	case quotes[c]:
		return !alnums.at(rest, 0)
	case c == '\\':
		return strings.HasPrefix(rest, `r\n`) || strings.HasPrefix(rest, "u0026")
	case c == '<':
		return strings.HasPrefix(rest, "/")
	default:
		name := nameChars.skip(rest, 0)
		return rest == "" || wordEnds[rest[0]] || strings.HasPrefix(rest, `\"`) || c != ',' && rest[0] == c && blanks.at(rest, 1) ||
			strings.HasPrefix(rest, "amp;") || name > 0 && byteAt(rest, name) == '=' && !closers.at(rest, name+1) && name+1 < len(rest)
	}
}

// trimPunctuation leaves closing brackets and the like to the surrounding text.
func trimPunctuation(text string, start, end int) int {
	for end > start && punctuation[text[end-1]] && !strings.HasSuffix(text[start:end], Mask) {
		end--
	}
	return end
}

// phraseEnd extends a YAML value that has reached end over its further words.
func phraseEnd(text string, end int) int {
	for blanks.at(text, end) {
		start := blanks.skip(text, end)
		next := wordEnd(text, start)
		if next == start || !alnums[text[start]] || strings.ContainsAny(text[start:next], ":=") {
			break
		}
		end = next
	}
	return end
}

// isBlockScalar reports whether v is YAML's sign that the value is on the next lines.
func isBlockScalar(text string, v value) bool {
	rest := strings.TrimPrefix(text[v.start:], "|")
	if len(rest) == len(text)-v.start {
		rest = strings.TrimPrefix(rest, ">")
	}
	return !v.quoted && len(rest) < len(text)-v.start && newlines.at(strings.TrimPrefix(rest, "-"), 0)
}

// blockScalar returns the lines after the one at i that are indented like the first of them.
func blockScalar(text string, i int) span {
	line := newlines.skip(text, newlines.find(text, i))
	start := blanks.skip(text, line)
	indent, end := text[line:start], start
	for indent != "" && strings.HasPrefix(text[line:], indent) {
		end = newlines.find(text, line)
		line = newlines.skip(text, end)
	}
	return span{start, end}
}
