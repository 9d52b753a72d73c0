package runner

import (
	"bytes"
	"cmp"
	"runtime/debug"
	"sync"

	"github.com/klauspost/compress/s2"

	"jobsd/internal/joblog"
)

const (
	// heldBytes is the most memory that output takes, compressed, while it waits to be sent.
	// The wrapper must stay under 30 MiB, of which the pages of the binary can take 18.
	heldBytes = 3 << 20
	// floodHeldBytes takes over once lines are being cut anyway: a flood also makes garbage.
	floodHeldBytes = heldBytes * 3 / 4
	// assumedLimit stands for max_job_log_bytes until the daemon has said.
	assumedLimit = 8 << 20
	// smallBytes is the size under which a chunk's text is not worth packing or using again.
	smallBytes = 1 << 10
)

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
	// packing is scratch space.
	packing []byte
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
		c.complaint.text = append(c.complaint.text[:0], added.text...)
		c.complaint.keys, c.complaint.overlong = added.keys, added.overlong
	}
	if added.packed = added.size >= smallBytes && !c.flooded(); added.packed {
		// All of this is to be kept, and it may come faster than it can be sent.
		c.packing = s2.Encode(c.packing[:cap(c.packing)], added.text)
		added.text = c.packing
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
		if dropped := c.tail.shift(); !dropped.lent && cap(dropped.text) >= smallBytes {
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
	held := c.head.held + c.tail.held
	return held > heldBytes || c.flooded() && (held > floodHeldBytes || rest.stored >= c.limit/2)
}

// flooded reports whether there was more output than the daemon keeps.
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
