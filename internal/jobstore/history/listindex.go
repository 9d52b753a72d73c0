package history

import (
	"cmp"
	"iter"
	"math"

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

// listIndex orders jobs by a group, such as their stream, then by status, then by Cursor.
type listIndex struct {
	group func(*job.Record) string
	tree  *btree.BTreeG[*job.Record]
}

func newListIndex(group func(*job.Record) string) listIndex {
	less := func(a, b *job.Record) bool {
		if groupA, groupB := group(a), group(b); groupA != groupB {
			return groupA < groupB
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
	if replaced, _ := x.tree.Set(r); old != nil && replaced != old {
		x.tree.Delete(old)
	}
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
			return r.Status == status && x.group(r) == group && (CursorOf(r) == from || yield(r))
		})
	}
}
