package runner

import (
	"iter"
	"math"
	"runtime/debug"
	"slices"
	"strings"

	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

// batchBytes is small for the sake of memory, and of proxies that limit a body.
const batchBytes = 256 << 10

// manyChunks is enough output for memory to matter.
const manyChunks = 16

// batcher encodes chunks. Each batch is good until the next is made.
type batcher struct {
	masker *redact.Masker
	body   []byte
}

// next makes a batch of the first chunks that follow each other, and says how many it took.
func (b *batcher) next(chunks []*chunk) (_ spool.Batch, taken int) {
	b.body = b.body[:0]
	for end := chunks[0].first; taken < len(chunks) && chunks[taken].first == end && len(b.body) < batchBytes; taken++ {
		b.body, end = chunks[taken].appendTo(b.body, b.masker), chunks[taken].end()
	}
	return spool.Batch{From: chunks[0].first, Lines: spool.Bytes(b.body)}, taken
}

// unsent returns the output that is due now. What a daemon accepts of it is let go.
func (c *capture) unsent(masker *redact.Masker, floodedTail bool) iter.Seq[spool.Batch] {
	return func(yield func(spool.Batch) bool) {
		end, _ := c.due(floodedTail)
		b := batcher{masker: masker}
		for chunks := c.lend(end, batchBytes); len(chunks) > 0; chunks = c.lend(end, batchBytes) {
			batch, taken := b.next(chunks)
			if !yield(batch) {
				return
			}
			c.release(chunks[taken-1].end())
		}
	}
}

// within returns the start and the end of the output that waits, in room bytes.
func (c *capture) within(room int64, masker *redact.Masker) iter.Seq[spool.Batch] {
	chunks := c.lend(math.MaxInt64, math.MaxInt64)
	if len(chunks) > manyChunks {
		debug.FreeOSMemory() // what a flood left behind, before encoding takes more
	}
	b := batcher{masker: masker}
	fits := func(next *chunk, reserved int64) bool {
		b.body = next.appendTo(b.body[:0], masker)
		if int64(len(b.body)) > room-reserved {
			return false
		}
		room -= int64(len(b.body))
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
	return func(yield func(spool.Batch) bool) {
		for rest := kept; len(rest) > 0; {
			batch, taken := b.next(rest)
			if rest = rest[taken:]; !yield(batch) {
				return
			}
		}
	}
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
