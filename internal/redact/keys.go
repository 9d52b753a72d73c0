package redact

import (
	"bytes"
	"strings"
)

const (
	keyLabel = "PRIVATE KEY"

	// A block without its last line ends after so many lines in a row that are not
	// key material, or so many in all: a 16384-bit RSA key has about 200.
	maxStrayLines = 6
	maxKeyLines   = 1000

	// minKeyRun is the shortest base64 that counts as key material beside other text.
	minKeyRun = 20
)

var (
	keyTypeChars = setOf(upperChars + digitChars + " ")
	dashes       = setOf("-")
)

// findMarker returns the first -----BEGIN … PRIVATE KEY----- or its END, as verb says.
func findMarker(line, verb string) (span, bool) {
	for at := 0; ; {
		i := strings.Index(line[at:], keyLabel)
		if i < 0 {
			return span{}, false
		}
		words := keyTypeChars.back(line, at+i, at+i-maxNamePart)
		at += i + len(keyLabel)
		if byteAt(line, words-1) == '-' && strings.HasPrefix(strings.TrimPrefix(line[words:], " "), verb) {
			rest := strings.TrimPrefix(line[at:], " BLOCK")
			if strings.HasPrefix(rest, " -") {
				rest = rest[1:]
			}
			return span{dashes.back(line, words, words-5), dashes.skip(line, len(line)-len(rest))}, true
		}
	}
}

// keyBlock follows private key blocks from line to line.
type keyBlock struct {
	open          bool
	lines, strays int
}

// mask takes the next line, without its newline, and hides its part of any block.
func (b *keyBlock) mask(line string) string {
	found, at := scan{text: line}, 0
	if b.open {
		at = b.inside(&found)
	}
	for {
		begin, ok := findMarker(line[at:], "BEGIN ")
		if !ok {
			return found.masked()
		}
		start, body := at+begin.start, at+begin.end
		end, closed := findMarker(line[body:], "END ")
		if *b = (keyBlock{open: !closed}); !closed {
			found.add(start, openingEnd(line, body))
			return found.masked()
		}
		at = body + end.end
		found.add(start, at)
	}
}

// openingEnd returns how much of a block's first line to hide: all of it, unless
// what follows the marker is a message that merely quotes it.
func openingEnd(line string, body int) int {
	rest := line[body:]
	if wordEnds.at(rest, 0) && !strings.Contains(rest, keyLabel) && keyRun(rest, 0).start == len(rest) {
		return body
	}
	return len(line)
}

// keyRun returns the next long run of base64 from i on, or the empty span at the end.
func keyRun(line string, i int) span {
	for i < len(line) {
		start := base64Std.find(line, i)
		if i = base64Std.skip(line, start); i-start >= minKeyRun {
			return span{start, i}
		}
	}
	return span{len(line), len(line)}
}

// inside handles a line of an open block, and returns where the block ends in it.
// Only key material goes, so timestamps and lines from other writers stay.
func (b *keyBlock) inside(found *scan) int {
	line := found.text
	afterMaterial := b.lines > 0 && b.strays == 0
	b.lines++
	b.strays++
	if end, ok := findMarker(line, "END "); ok {
		b.open = false
		start := end.start
		if strings.ContainsAny(line[:start], `\=`) || keyRun(line[:start], 0).start < start {
			start = 0
		}
		found.add(base64Std.back(line, start, 0), end.end)
		return end.end
	}
	for run := keyRun(line, 0); run.start < run.end; run = keyRun(line, run.end) {
		found.add(run.start, run.end)
		b.strays = 0
	}
	// The last line of material is short.
	content := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(line, "\r \t\"',"), `\n`), `\`)
	start := base64Std.back(content, len(content), 0)
	if !alnums.some(content[:start]) || afterMaterial && (len(content)-start)%4 == 0 {
		found.add(start, len(content))
	}
	b.open = b.strays < maxStrayLines && b.lines < maxKeyLines
	return 0
}

// maskKeyBlocks hides the private keys in a text of many lines, with one mask for each.
func maskKeyBlocks(text string) string {
	if !strings.Contains(text, keyLabel) {
		return text
	}
	var block keyBlock
	out := make([]byte, 0, len(text))
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		wasOpen := block.open
		masked := block.mask(content)
		if rest, ok := strings.CutPrefix(strings.TrimLeft(masked, " \t"), Mask); ok && wasOpen {
			if before := bytes.TrimRight(out, "\r\n"); bytes.HasSuffix(before, []byte(Mask)) {
				out, masked = before, rest
			}
		}
		out = append(append(out, masked...), line[len(content):]...)
	}
	return string(out)
}
