package runner

import (
	"bytes"
	"cmp"
	"runtime/debug"
	"sync"
	"time"

	"jobsd/internal/joblog"
	"jobsd/internal/redact"
)

const (
	// heldBytes is the most memory that output takes while it waits to be sent.
	heldBytes     = 5 << 20
	chunkOverhead = 160
	// assumedLimit stands for max_job_log_bytes until the daemon has said.
	assumedLimit = 8 << 20
	// framingBytes is about what a log stores beside each line's text.
	framingBytes = 64
	// chunkBytes is how finely output is kept or dropped.
	chunkBytes = 16 << 10
	minSpare   = 1 << 10
	// maxRawLine is how much of a line is masked. It is twice what is kept, so
	// that a secret which lies across the cut is still recognised.
	maxRawLine = 2 * joblog.MaxLineBytes
)

// chunk is whole lines that one stream wrote at one time. They are not masked
// until they are sent: most of a flood never is.
type chunk struct {
	at     time.Time
	stream string
	text   []byte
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

// weight is what output takes in a log, and in the wrapper's memory.
type weight struct{ stored, held int64 }

func (w *weight) add(c *chunk, sign int64) {
	w.stored += sign * (int64(len(c.text)) + c.lines*framingBytes)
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

// capture holds the head and the tail of the output that the daemon does not have yet.
type capture struct {
	// grew has a value when there is new output.
	grew chan struct{}

	mu         sync.Mutex
	head, tail queue
	// lines and total count all output, held or not.
	lines int64
	total weight
	// limit is the daemon's max_job_log_bytes.
	limit int64
	// spare is the text of dropped chunks, so that a flood makes little garbage.
	spare [16][]byte
	drops int
	// complaint is the last chunk of stderr that was not blank.
	complaint chunk
}

func newCapture() *capture { return &capture{grew: make(chan struct{}, 1), limit: assumedLimit} }

func (c *capture) setLimit(limit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = cmp.Or(limit, c.limit)
}

// add keeps a copy of a chunk.
func (c *capture) add(added chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if added.stream == joblog.Stderr && len(bytes.TrimSpace(added.text)) > 0 {
		text := append(c.complaint.text[:0], added.text...)
		c.complaint = added
		c.complaint.text = text
	}
	added.text, added.first = append(c.room(len(added.text)), added.text...), c.lines
	if c.total.stored < assumedLimit/4 && c.total.held < heldBytes/4 {
		c.head.push(&added)
	} else {
		collectSooner()
		c.tail.push(&added)
	}
	c.lines += added.lines
	c.total.add(&added, 1)
	for c.overfull() {
		if dropped := c.tail.shift(); !dropped.lent && cap(dropped.text) >= minSpare {
			c.spare[c.drops%len(c.spare)], c.drops = dropped.text[:0], c.drops+1
		}
	}
	select {
	case c.grew <- struct{}{}:
	default:
	}
}

// collectSooner keeps garbage from doubling the memory that output takes. A quiet run is spared its cost.
var collectSooner = sync.OnceFunc(func() { debug.SetGCPercent(15) })

// room returns an empty buffer for a chunk's text.
func (c *capture) room(size int) []byte {
	for i, buffer := range &c.spare {
		if size <= cap(buffer) && cap(buffer) <= size*5/4 {
			c.spare[i] = nil
			return buffer
		}
	}
	return nil
}

func (c *capture) overfull() bool {
	if len(c.tail.chunks) <= 1 {
		return false
	}
	rest := c.tail.weight
	rest.add(c.tail.chunks[0], -1)
	// Past its limit, the daemon keeps half of it for the tail.
	return c.head.held+c.tail.held > heldBytes || c.flooded() && rest.stored >= c.limit/2
}

func (c *capture) flooded() bool { return c.total.stored > c.limit }

// due returns the number of the line up to which output is worth sending now, and
// whether any waits. The tail of a flood counts only if it is asked for.
func (c *capture) due(floodedTail bool) (end int64, waiting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting = len(c.head.chunks)+len(c.tail.chunks) > 0
	if !floodedTail && c.flooded() && len(c.tail.chunks) > 0 {
		return c.tail.chunks[0].first, waiting
	}
	return c.lines, waiting
}

// lend returns the first chunks that wait, up to a line's number and about a stored size.
func (c *capture) lend(end, size int64) (chunks []*chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lent weight
	for _, q := range []*queue{&c.head, &c.tail} {
		for _, next := range q.chunks {
			if next.first >= end || lent.stored >= size {
				return chunks
			}
			next.lent, chunks = true, append(chunks, next)
			lent.add(next, 1)
		}
	}
	return chunks
}

// release lets go of the lines before a number, which the daemon has.
func (c *capture) release(before int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, q := range []*queue{&c.head, &c.tail} {
		for len(q.chunks) > 0 && q.chunks[0].first < before {
			q.shift()
		}
	}
}
