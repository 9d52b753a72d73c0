package history

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// Cursor is a place in the order of lists: by creation, then by id. A job
// keeps its place when it finishes, so paging neither skips nor repeats it.
type Cursor struct {
	Created job.Instant
	ID      job.ID
}

// newest is after every job.
var newest = Cursor{Created: math.MaxInt64}

// CursorOf returns a job's place.
func CursorOf(r *job.Record) Cursor { return Cursor{r.Created, r.ID} }

func (c Cursor) compare(other Cursor) int {
	if c.Created != other.Created {
		return cmp.Compare(c.Created, other.Created)
	}
	return cmp.Compare(c.ID, other.ID)
}

// grouping says which jobs a listIndex holds, and what it orders them by first.
// Active jobs are few and change with every report, so they have one index to themselves.
type grouping uint8

const (
	allActive grouping = iota
	allFinished
	streamGroups
	workerGroups
	groupings
)

func (g grouping) takes(r *job.Record) bool {
	return r != nil && r.Status.Active() == (g == allActive) && (g != workerGroups || r.Worker != "")
}

func (g grouping) of(r *job.Record) string {
	switch g {
	case streamGroups:
		return r.Stream
	case workerGroups:
		return r.Worker
	default:
		return ""
	}
}

// listIndex orders jobs by a group, such as their stream, then by status, then by Cursor.
type listIndex struct {
	group grouping
	tree  *btree.BTreeG[*job.Record]
}

func newListIndex(group grouping) listIndex {
	less := func(a, b *job.Record) bool {
		if order := strings.Compare(group.of(a), group.of(b)); order != 0 {
			return order < 0
		}
		if a.Status != b.Status {
			return a.Status < b.Status
		}
		return CursorOf(a).compare(CursorOf(b)) < 0
	}
	return listIndex{group, btree.NewBTreeGOptions(less, btree.Options{Degree: degree, NoLocks: true})}
}

func (x listIndex) copy() listIndex { return listIndex{x.group, x.tree.Copy()} }

// replace puts r in, and takes old out unless it is nil.
func (x listIndex) replace(old, r *job.Record) {
	var replaced *job.Record
	if x.group.takes(r) {
		replaced, _ = x.tree.Set(r)
	}
	if x.group.takes(old) && replaced != old {
		x.tree.Delete(old)
	}
}

// without takes jobs out, and returns the index to use from then on.
// When they are many, loading the others into a new
// tree is several times faster than deleting each.
func (x listIndex) without(gone map[*job.Record]bool) listIndex {
	const many = 8 // one part in so many
	if len(gone) < degree || len(gone) < x.tree.Len()/many {
		for r := range gone {
			if x.group.takes(r) {
				x.tree.Delete(r)
			}
		}
		return x
	}
	rest := newListIndex(x.group)
	x.tree.Scan(func(r *job.Record) bool {
		if !gone[r] {
			rest.tree.Load(r)
		}
		return true
	})
	return rest
}

// older yields a group's jobs with one status that come before from, newest first.
func (x listIndex) older(group string, status job.Status, from Cursor) iter.Seq[*job.Record] {
	return x.walk(x.tree.Descend, group, status, from)
}

// newer yields those that come after from, oldest first.
func (x listIndex) newer(group string, status job.Status, from Cursor) iter.Seq[*job.Record] {
	return x.walk(x.tree.Ascend, group, status, from)
}

func (x listIndex) walk(direction func(*job.Record, func(*job.Record) bool), group string, status job.Status, from Cursor) iter.Seq[*job.Record] {
	return func(yield func(*job.Record) bool) {
		pivot := &job.Record{Stream: group, Worker: group, Status: status, Created: from.Created, ID: from.ID}
		direction(pivot, func(r *job.Record) bool {
			return r.Status == status && x.group.of(r) == group && (CursorOf(r) == from || yield(r))
		})
	}
}
