package runner

import (
	"bytes"
	"iter"
	"time"

	"github.com/klauspost/compress/s2"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/redact"
)

const (
	// chunkBytes is how finely output is kept or dropped.
	chunkBytes = 16 << 10
	// chunkOverhead is about what a chunk takes in memory beside its text, and framingBytes a line in a log.
	chunkOverhead = 160
	framingBytes  = 64
)

// chunk is whole lines that one stream wrote at one time. They are not masked
// until they are sent: most of a flood never is.
type chunk struct {
	at     time.Time
	stream string
	// text is size bytes, unless it is packed.
	text   []byte
	size   int
	packed bool
	// first is the number of its first line in the whole output.
	first, lines int64
	// keys is where the stream stood, in or out of a private key, before the chunk.
	keys redact.Lines
	// overlong says that text is the start of one line.
	overlong bool
	// lent says that someone else may be reading text.
	lent bool
}

func (c *chunk) end() int64 { return c.first + c.lines }

// masked returns the chunk's lines as they may be stored.
func (c *chunk) masked(masker *redact.Masker) iter.Seq[string] {
	return func(yield func(string) bool) {
		keys := c.keys.With(masker)
		text := c.text
		if c.packed {
			text, _ = s2.Decode(nil, text) // it never left this process
		}
		for raw := range bytes.Lines(text) {
			line := keys.Mask(string(raw[:len(raw)-1]))
			if c.overlong {
				// However much masking took out, the end, where a secret may be cut in two, must go.
				line = job.Cut(line, min(len(line)/2, joblog.MaxLineBytes))
			}
			if !yield(line) {
				return
			}
		}
	}
}

func (c *chunk) appendTo(b []byte, masker *redact.Masker) []byte {
	for line := range c.masked(masker) {
		b = joblog.Encode(b, joblog.Line{TS: c.at.UTC(), Stream: c.stream, Line: line})
	}
	return b
}

// weight is what output takes in a log, and in the wrapper's memory.
type weight struct{ stored, held int64 }

func (w *weight) add(c *chunk, sign int64) {
	w.stored += sign * (int64(c.size) + c.lines*framingBytes)
	w.held += sign * (int64(cap(c.text)) + chunkOverhead)
}

// queue is chunks in order.
type queue struct {
	chunks []*chunk
	weight
}

func (q *queue) push(c *chunk) {
	q.chunks = append(q.chunks, c)
	q.add(c, 1)
}

func (q *queue) shift() *chunk {
	first := q.chunks[0]
	q.chunks[0] = nil
	q.chunks = q.chunks[1:]
	q.add(first, -1)
	return first
}
