package redact

import "strings"

var schemes = wordList{"basic", "bearer", "token", "digest", "negotiate", "ntlm", "oauth", "apikey", "bot", "aws4-hmac-sha256"}

// credentials returns the secret part of an Authorization header. A known scheme
// stays, since it helps with debugging.
func credentials(text string, v value) span {
	schemeEnd := nameChars.skip(text, v.start)
	start := blanks.skip(text, schemeEnd)
	known := start > schemeEnd && schemes.has(text[v.start:schemeEnd])
	secret := span{start, v.end}
	switch {
	case !known && (v.quoted || start == schemeEnd || looksRandom(text[v.start:schemeEnd], 16)):
		return v.span
	case v.quoted:
	case hasParameters(text, start):
		secret.end = trimPunctuation(text, start, newlines.find(text, start))
	default:
		secret.end = valueAt(text, start).end
	}
	if !known {
		secret.start = v.start
	}
	if isPlaceholder(text[secret.start:secret.end]) {
		secret.start = secret.end
	}
	return secret
}

// hasParameters tells name=value, as in Digest, from base64 with its padding.
func hasParameters(text string, i int) bool {
	end := nameChars.skip(text, i)
	return end > i && byteAt(text, end) == '=' && (alnums.at(text, end+1) || byteAt(text, end+1) == '"' && alnums.at(text, end+2))
}

// headerEnd returns the end of a header's value: of its line, or of the quotes around the header.
func headerEnd(text string, start int) int {
	end, inValue := start, false
	for ; end < len(text) && !newlines[text[end]] && !strings.HasPrefix(text[end:], `\r\n`); end++ {
		if !quotes[text[end]] {
			continue
		}
		if !inValue && (byteAt(text, end-1) != '=' || !alnums.at(text, end+1)) {
			break
		}
		inValue = !inValue
	}
	return trimPunctuation(text, start, end)
}

var bearerChars = setOf(alnumChars + "-._~+/=")

// bearer handles the word after "Bearer", wherever that stands.
func (s *scan) bearer(start int) int {
	end := bearerChars.skip(s.text, start)
	if word := strings.TrimRight(s.text[start:end], ".="); looksRandom(word, 8) && !strings.Contains(word, "=") {
		s.add(start, end)
	}
	return end
}

// sqlPassword handles the literal after IDENTIFIED BY.
func (s *scan) sqlPassword(start int) int {
	v := valueAt(s.text, start)
	if v.quoted && s.text[start] != '`' {
		s.add(v.start, v.end)
	}
	return v.end
}
