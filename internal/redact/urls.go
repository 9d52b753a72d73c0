package redact

import "strings"

var (
	userEnds      = setOf(spaceChars + quoteChars + "<>/?#:")
	hostEnds      = setOf(spaceChars + quoteChars + "<>/?#,;\\")
	authorityEnds = setOf(spaceChars + quoteChars + "<>?,;:")
	urlEnds       = setOf(spaceChars + `"`)
)

// userInfo handles the credentials of a URL whose authority begins at start.
func (s *scan) userInfo(start int) int {
	text := s.text
	colon := userEnds.find(text, start)
	if byteAt(text, colon) == ':' && (text[start] != '[' || strings.HasPrefix(text[start:], Mask)) {
		if end := passwordEnd(text, colon+1); end >= 0 {
			s.user(start, colon)
			if !isPlaceholder(text[colon+1 : end]) {
				s.add(colon+1, end)
			}
			return end
		}
	}
	if at := strings.IndexByte(text[start:colon], '@'); at >= 0 {
		s.user(start, start+at)
	}
	return colon
}

// user masks a user name that is really a token.
func (s *scan) user(start, end int) {
	if name := s.text[start:end]; looksRandom(name, 12) && !strings.ContainsAny(name, "@.%$") {
		s.add(start, end)
	}
}

// passwordEnd returns the place of the @ before the host, or -1. People leave
// / # ? and @ unescaped in passwords, so only a port number rules one out.
func passwordEnd(text string, start int) int {
	if port := digits.skip(text, start); hostEnds.at(text, port) && (port > start || text[port] == '/' && byteAt(text, port+1) == '/') {
		return -1
	}
	at := start
	for ; byteAt(text, at) != '@'; at++ {
		if at == len(text) || urlEnds[text[at]] || strings.HasPrefix(text[at:], "://") || strings.HasPrefix(text[at:], `:\/\/`) {
			return -1
		}
	}
	end := hostEnds.find(text, at)
	at += strings.LastIndexByte(text[at:end], '@')
	if !strings.ContainsAny(text[at:end], ".:") { // a bare word may be more of the password
		end = authorityEnds.find(text[:min(len(text), end+maxNamePart)], end)
	}
	return at + strings.LastIndexByte(text[at:end], '@')
}

// dsn handles user:password before the @tcp( of a Go MySQL address.
func (s *scan) dsn(at int) int {
	start := at
	for start > s.read[dsnForm] && !wordEnds[s.text[start-1]] {
		start--
	}
	if scheme := strings.Index(s.text[start:at], "://"); scheme >= 0 {
		start += scheme + len("://")
	}
	if colon := strings.IndexByte(s.text[start:at], ':'); colon >= 0 {
		s.add(start+colon+1, at)
	}
	return at + 1
}

// oracle handles user/password@ in a JDBC address.
func (s *scan) oracle(start int) int {
	slash := nameChars.skip(s.text, start)
	if byteAt(s.text, slash) != '/' {
		return slash
	}
	end := wordEnds.find(s.text, slash)
	if at := strings.LastIndexByte(s.text[slash:end], '@'); at >= 0 {
		s.add(slash+1, slash+at)
	}
	return end
}
