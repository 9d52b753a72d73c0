package runner

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"jobsd/internal/joblog"
	"jobsd/internal/redact"
)

const (
	// window is the most output that waits to be sent, measured as a log stores it.
	window = 8 << 20
	// headBytes of the output's start are never dropped.
	headBytes = window / 4
	// framingBytes is about what a log stores beside each line's text.
	framingBytes = 64
	// chunkBytes is how finely output is kept or dropped.
	chunkBytes = 16 << 10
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

func (c *chunk) cost() int64 { return int64(len(c.text)) + c.lines*framingBytes }
func (c *chunk) end() int64  { return c.first + c.lines }

// capture holds the head and the tail of the output that the daemon does not have yet.
type capture struct {
	// grew has a value when there is new output.
	grew chan struct{}

	mu         sync.Mutex
	head, tail []*chunk
	// lines and total count all output; the others only what is held.
	lines, total, headCost, tailCost int64
	// limit is the daemon's max_job_log_bytes.
	limit int64
	// spare is the text of a dropped chunk, so that a flood makes no garbage.
	spare []byte
	// complaint is the last chunk of stderr that was not blank.
	complaint chunk
}

func newCapture() *capture { return &capture{grew: make(chan struct{}, 1), limit: window} }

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
	var room []byte
	if cap(c.spare) <= len(added.text)*5/4 {
		room, c.spare = c.spare[:0], nil
	}
	added.text, added.first = append(room, added.text...), c.lines
	if c.total < headBytes {
		c.head, c.headCost = append(c.head, &added), c.headCost+added.cost()
	} else {
		c.tail, c.tailCost = append(c.tail, &added), c.tailCost+added.cost()
	}
	c.lines, c.total = c.lines+added.lines, c.total+added.cost()

	// Past its limit, the daemon keeps half of it for the tail.
	for len(c.tail) > 1 && (c.headCost+c.tailCost > window || c.flooded() && c.tailCost-c.tail[0].cost() >= c.limit/2) {
		if dropped := shift(&c.tail, &c.tailCost); !dropped.lent {
			c.spare = dropped.text
		}
	}
	select {
	case c.grew <- struct{}{}:
	default:
	}
}

func (c *capture) flooded() bool { return c.total > c.limit }

// held returns the chunks that wait, in order. After a flood, the tail is left out unless it is asked for.
func (c *capture) held(floodedTail bool) []*chunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	chunks := append([]*chunk(nil), c.head...)
	if floodedTail || !c.flooded() {
		chunks = append(chunks, c.tail...)
	}
	for _, held := range chunks {
		held.lent = true
	}
	return chunks
}

// release lets go of the lines before a number, which the daemon has.
func (c *capture) release(before int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.head) > 0 && c.head[0].first < before {
		shift(&c.head, &c.headCost)
	}
	for len(c.tail) > 0 && c.tail[0].first < before {
		shift(&c.tail, &c.tailCost)
	}
}

func (c *capture) waiting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.headCost+c.tailCost > 0
}

func shift(queue *[]*chunk, cost *int64) *chunk {
	first := (*queue)[0]
	(*queue)[0] = nil
	*queue, *cost = (*queue)[1:], *cost-first.cost()
	return first
}
