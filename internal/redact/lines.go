package redact

import "bytes"

// Lines masks one output stream of a log, line by line. It is not safe for concurrent use.
type Lines struct {
	masker *Masker
	block  keyBlock
}

// Lines returns the masker of one output stream.
func (m *Masker) Lines() *Lines { return &Lines{masker: m} }

// With returns a copy that goes on from the same place in the stream, with another masker.
func (l *Lines) With(m *Masker) *Lines { return &Lines{masker: m, block: l.block} }

// Mask masks the next whole line, which has no newline. Paths stay.
func (l *Lines) Mask(line string) string { return l.masker.settle(l.block.mask(line), false) }

// Skip takes whole lines that are discarded unmasked, so that a private key
// that begins among them is still hidden in the lines after them.
func (l *Lines) Skip(chunk []byte) {
	for len(chunk) > 0 {
		if !l.block.open {
			label := bytes.Index(chunk, []byte(keyLabel))
			if label < 0 {
				return
			}
			chunk = chunk[bytes.LastIndexByte(chunk[:label], '\n')+1:]
		}
		var line []byte
		line, chunk, _ = bytes.Cut(chunk, []byte("\n"))
		l.block.mask(string(line))
	}
}
