package observe

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

func (p *Params) cursor() []byte {
	cursor, err := base64.RawURLEncoding.DecodeString(p.One("cursor"))
	if err != nil {
		p.Refuse("cursor", badCursor)
		return nil
	}
	return cursor
}

const badCursor = "is not a next_cursor of this list"

// JobQuery asks for one page of jobs.
type JobQuery struct {
	history.Filter
	Cursor history.Cursor
	Limit  int
}

// FilterParams are the parameters that select jobs.
var FilterParams = []string{"status", "stream", "worker", "label", "q", "since", "until"}

var jobQueryParams = append(slices.Clone(FilterParams), "limit", "cursor")

// ParseJobQuery reads the query of a list of jobs. Its error is a QueryError.
func ParseJobQuery(rawQuery string, now time.Time) (JobQuery, error) {
	p := ReadParams(rawQuery, jobQueryParams...)
	q := JobQuery{Filter: p.Filter(now), Limit: p.Int("limit", DefaultLimit, 1, MaxLimit)}
	if cursor := p.cursor(); len(cursor) == jobCursorSize {
		q.Cursor = history.Cursor{Created: job.Instant(binary.BigEndian.Uint64(cursor)), ID: job.ID(binary.BigEndian.Uint64(cursor[8:]))}
	} else if len(cursor) > 0 {
		p.Refuse("cursor", badCursor)
	}
	return q, p.Err()
}

const jobCursorSize = 16

func jobCursor(r *job.Record) string {
	cursor := binary.BigEndian.AppendUint64(make([]byte, 0, jobCursorSize), uint64(r.Created))
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(cursor, uint64(r.ID)))
}

// Filter returns the filter that FilterParams give.
func (p *Params) Filter(now time.Time) history.Filter {
	f := history.Filter{
		Streams: p.All("stream"), Worker: p.One("worker"), Labels: p.All("label"), Text: strings.TrimSpace(p.One("q")),
		Since: p.Time("since", now), Until: p.Time("until", now),
	}
	for _, list := range p.All("status") {
		for name := range strings.SplitSeq(list, ",") {
			if status, err := job.ParseStatus(strings.TrimSpace(name)); err != nil {
				p.Refuse("status", err.Error())
			} else if !slices.Contains(f.Statuses, status) {
				f.Statuses = append(f.Statuses, status)
			}
		}
	}
	if slices.ContainsFunc(f.Labels, func(label string) bool { return label[0] == '=' }) {
		p.Refuse("label", "must be name=value, or a name alone")
	}
	if f.Until != 0 && f.Until < f.Since {
		p.Refuse("until", "must not be before since")
	}
	return f
}

// NameQuery asks for one page of streams or workers, which are listed by name.
type NameQuery struct {
	// States keeps those in one of the states, and Text those whose name has it, in any letter case.
	States []string
	Text   string
	// From is the first name of the page.
	From  string
	Limit int
}

// ParseStreamQuery reads the query of a list of streams. Its error is a QueryError.
func ParseStreamQuery(rawQuery string) (NameQuery, error) {
	return parseNameQuery(rawQuery, string(prune.Failing), string(prune.Overdue), string(prune.OK))
}

// ParseWorkerQuery reads the query of a list of workers. Its error is a QueryError.
func ParseWorkerQuery(rawQuery string) (NameQuery, error) {
	return parseNameQuery(rawQuery, string(WorkerActive), string(WorkerInactive))
}

func parseNameQuery(rawQuery string, states ...string) (NameQuery, error) {
	p := ReadParams(rawQuery, "state", "q", "limit", "cursor")
	q := NameQuery{Text: strings.ToLower(strings.TrimSpace(p.One("q"))), From: string(p.cursor()), Limit: p.Int("limit", DefaultLimit, 1, MaxLimit)}
	for _, list := range p.All("state") {
		for state := range strings.SplitSeq(strings.ToLower(list), ",") {
			if q.States = append(q.States, state); !slices.Contains(states, state) {
				p.Refuse("state", "must be one of "+strings.Join(states, ", "))
			}
		}
	}
	if q.From != "" && job.CheckName("", q.From) != nil {
		p.Refuse("cursor", badCursor)
	}
	return q, p.Err()
}

func (q *NameQuery) matches(name, state string) bool {
	return (len(q.States) == 0 || slices.Contains(q.States, state)) && (q.Text == "" || strings.Contains(strings.ToLower(name), q.Text))
}

func nameCursor(name string) *string { return new(base64.RawURLEncoding.EncodeToString([]byte(name))) }
