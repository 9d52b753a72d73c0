package redact

import (
	"slices"
	"strings"
)

const ellipsis = "…"

var (
	roots    = []string{"home", "Users", "root", "var", "tmp", "etc", "srv", "opt", "mnt", "usr", "run", "data"}
	pathEnds = setOf(spaceChars + quoteChars + "<>|:;,()[]{}")
	// beforePath is what may precede a path. After anything else, a slash continues
	// a URL or a relative path.
	beforePath = setOf(spaceChars + quoteChars + "<>|:;,([{=@&")
	separators = setOf(`/\`)
)

// shrinkPaths turns each file path under a well-known root into …/basename.
func shrinkPaths(text string) string { return shrinkAt(shrinkAt(text, '/'), '\\') }

// shrinkAt shrinks the paths whose first separator is the given one.
func shrinkAt(text string, separator byte) string {
	var out strings.Builder
	done := 0
	for at := 0; ; {
		i := strings.IndexByte(text[at:], separator)
		if i < 0 {
			break
		}
		at += i
		start := pathStart(text, at)
		if start < done {
			at = skipURL(text, at)
			continue
		}
		end := pathEnd(text, start, at)
		dir := trimEnd(text[:end], separators)
		// A root alone, such as /tmp, gives nothing away.
		if base := strings.LastIndexAny(dir, text[at:at+1]+"/"); base > start {
			out.WriteString(text[done:start])
			out.WriteString(ellipsis + "/")
			done = base + 1
		}
		at = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// skipURL steps over the separator at i, and over the whole URL if it starts one.
func skipURL(text string, i int) int {
	if byteAt(text, i-1) == ':' && byteAt(text, i+1) == '/' && byteAt(text, i+2) != '/' {
		return wordEnds.find(text, i)
	}
	return i + 1
}

var requestMethods = []string{"GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE "}

// pathStart returns the start of the path whose first separator is at i, or -1.
func pathStart(text string, i int) int {
	before := text[:i]
	switch {
	case strings.HasSuffix(before, "~") && text[i] == '/' && mayStartPath(text, i-1):
		return i - 1
	case isDrive(text, i):
		return i - 2
	case text[i] != '/' || !mayStartPath(text, i):
		return -1
	}
	end := nameChars.skip(text, i+1)
	isRequest := func(method string) bool { return strings.HasSuffix(before, method) }
	if byteAt(text, end) != '/' || !slices.Contains(roots, text[i+1:end]) || slices.ContainsFunc(requestMethods, isRequest) {
		return -1
	}
	return i
}

// isDrive recognises C:\ and C:/, but neither a URL nor "x:\n" in escaped text.
func isDrive(text string, i int) bool {
	if byteAt(text, i-1) != ':' || !letters.at(text, i-2) || !mayStartPath(text, i-2) || strings.HasPrefix(text[i:], "//") {
		return false
	}
	return uppers.at(text, i-2) || separators.some(text[i+1:pathEnds.find(text, i)])
}

func mayStartPath(text string, i int) bool {
	before := text[:i]
	return i == 0 || beforePath[text[i-1]] || strings.HasSuffix(before, "://") ||
		strings.HasSuffix(before, "‘") || strings.HasSuffix(before, "“") || // as coreutils quotes
		letters[text[i-1]] && (startsWord(text, i) || byteAt(text, i-2) == '-' && !alnums.at(text, i-3)) // \n/home, -I/usr
}

// pathEnd returns the end of the path that begins at start and has a separator at i.
func pathEnd(text string, start, i int) int {
	quoted := quotes.at(text, start-1)
	for {
		i = pathEnds.find(text, i)
		switch {
		case strings.HasPrefix(text[i:], Mask):
			i += len(Mask)
		case byteAt(text, i) == ' ' && (text[i-1] == '\\' || continuesPath(text, i+1, quoted)):
			i++
		default:
			return i
		}
	}
}

// continuesPath reports whether the word at i, after a space, is more of a
// directory's name, as in /Users/Jo Bloggs/x, rather than the next argument.
func continuesPath(text string, i int, quoted bool) bool {
	if !uppers.at(text, i) && (!quoted || !lowers.at(text, i)) {
		return false
	}
	end := alnums.skip(text, i)
	return separators.at(text, end) && lowers.some(text[i:end]) && !separators.at(text, i-2) &&
		!strings.Contains(text[alnums.back(text, i-1, 0)-1:i], ".")
}
