package runner

import (
	"iter"
	"slices"
	"strings"

	"jobsd/internal/joblog"
	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

// batchBytes keeps a request under the body limit that nginx has by default.
const batchBytes = 512 << 10

// masked returns the chunk's lines as they may be stored.
func (c *chunk) masked(masker *redact.Masker) iter.Seq[string] {
	return func(yield func(string) bool) {
		keys := c.keys.With(masker)
		for line := range strings.Lines(string(c.text)) {
			if line = keys.Mask(strings.TrimSuffix(line, "\n")); c.overlong {
				// However much masking took out, the end, where a secret may be cut in two, must go.
				line = strings.ToValidUTF8(line[:min(len(line)/2, joblog.MaxLineBytes-len(cutMark))], "") + cutMark
			}
			if !yield(line) {
				return
			}
		}
	}
}

const cutMark = "… [cut]"

func (c *chunk) appendTo(b []byte, masker *redact.Masker) []byte {
	for line := range c.masked(masker) {
		b = joblog.Encode(b, joblog.Line{TS: c.at.UTC(), Stream: c.stream, Line: line})
	}
	return b
}

// batches encodes chunks, and calls taken with the end of each batch that was accepted.
func batches(chunks []*chunk, masker *redact.Masker, taken func(end int64)) iter.Seq[spool.Batch] {
	return func(yield func(spool.Batch) bool) {
		var body []byte
		for len(chunks) > 0 {
			from, end := chunks[0].first, chunks[0].first
			for body = body[:0]; len(chunks) > 0 && chunks[0].first == end && len(body) < batchBytes; chunks = chunks[1:] {
				body, end = chunks[0].appendTo(body, masker), chunks[0].end()
				chunks[0] = nil // in a flood, this is the last reference
			}
			if !yield(spool.Batch{From: from, Lines: spool.Bytes(body)}) {
				return
			}
			taken(end)
		}
	}
}

// unsent returns the output that waits now. What a daemon accepts of it is let go.
func (c *capture) unsent(masker *redact.Masker, floodedTail bool) iter.Seq[spool.Batch] {
	return func(yield func(spool.Batch) bool) { batches(c.held(floodedTail), masker, c.release)(yield) }
}

// within returns the start and the end of the output that waits, in room bytes.
func (c *capture) within(room int64, masker *redact.Masker) iter.Seq[spool.Batch] {
	chunks := c.held(true)
	var scratch []byte
	fits := func(next *chunk, reserved int64) bool {
		scratch = next.appendTo(scratch[:0], masker)
		if int64(len(scratch)) > room-reserved {
			return false
		}
		room -= int64(len(scratch))
		return true
	}
	head, tail := 0, len(chunks)
	for forTail := room * 3 / 4; head < tail && fits(chunks[head], forTail); {
		head++
	}
	for head < tail && fits(chunks[tail-1], 0) {
		tail--
	}
	kept := slices.Concat(chunks[:head], chunks[tail:])
	if head < tail && tail == len(chunks) {
		kept = append(kept, &chunk{first: chunks[tail-1].end()}) // so that the log says what it lacks
	}
	return batches(kept, masker, func(int64) {})
}

// lastComplaint returns the last line of stderr that is not blank.
func (c *capture) lastComplaint(masker *redact.Masker) (last string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for line := range c.complaint.masked(masker) {
		if line = strings.TrimSpace(line); line != "" {
			// What precedes a carriage return is a progress bar's past.
			last = line[strings.LastIndexByte(line, '\r')+1:]
		}
	}
	return last
}
