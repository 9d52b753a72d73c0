package job

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	progressOpen  = `,"progress":[`
	progressClose = `]`
	// lineOverhead is the comma and newline that follow a job in jobs.json.
	lineOverhead = 2
)

// Record is a job as the registry holds it: its line of jobs.json, and the
// fields that indexes and filters need. It is immutable. Holding the encoded
// form makes a checkpoint or a page of jobs little more than a copy.
type Record struct {
	ID         ID
	Stream     string
	Key        string
	Worker     string
	ErrorClass string
	ExitCode   *int
	Inputs     []string
	Log        Log

	// Created is never after Finished, so that an index by it also bounds searches by finish time.
	Created Instant
	Started Instant
	// Finished is Job.FinishTime, which for an active job is its last report.
	Finished Instant

	EventsDropped int64
	Owner         Owner
	Status        Status
	Pinned        bool

	line       []byte
	headSize   int32 // bytes of line before the events, or before the closing brace
	eventCount int32
	// A finished job has words. An active one is still changing, and is kept decoded instead.
	words  words
	active *Job
}

// NewRecord encodes j, dropping its oldest events until at most maxEvents are
// left and the job fits in MaxBytes.
func NewRecord(j Job, maxEvents int) *Record {
	const counterRoom = len(`,"events_dropped":9223372036854775807`)
	events := j.Progress
	j.Progress = Events{}
	keep := func(size int) bool {
		kept := events.Newest(maxEvents, size)
		dropped := events.count - kept.count
		events, j.EventsDropped = kept, j.EventsDropped+int64(dropped)
		return dropped > 0
	}
	keep(MaxBytes)
	head := j.appendHead(make([]byte, 0, 1024))
	if room := MaxBytes - lineOverhead - len(head) - len(progressOpen+progressClose+"}"); len(events.joined) > room && keep(room-counterRoom) {
		head = j.appendHead(head[:0])
	}
	return index(&j, appendLine(nil, head, events), len(head), events.count)
}

// unchecked skips checks that the line passed when it was made.
var unchecked = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ParseRecord reads back a line that Record.Line returned.
func ParseRecord(line []byte) (*Record, error) {
	var stored struct {
		Job
		Progress eventTally `json:"progress"`
	}
	if err := json.Unmarshal(line, &stored, unchecked); err != nil {
		return nil, err
	}
	headSize := len(line) - len("}")
	if tally := stored.Progress; tally.count > 0 {
		headSize -= len(progressOpen+progressClose) + tally.bytes + tally.count - 1
	}
	return index(&stored.Job, bytes.Clone(line), headSize, stored.Progress.count), nil
}

// eventTally measures events without copying them.
type eventTally struct{ count, bytes int }

func (t *eventTally) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return eachEvent(dec, func(event jsontext.Value) { t.count, t.bytes = t.count+1, t.bytes+len(event) })
}

func appendLine(b, head []byte, events Events) []byte {
	b = slices.Grow(b, len(head)+len(progressOpen+progressClose+"}")+len(events.joined))
	b = append(b, head...)
	if events.count > 0 {
		b = append(append(append(b, progressOpen...), events.joined...), progressClose...)
	}
	return append(b, '}')
}

func index(j *Job, line []byte, headSize, eventCount int) *Record {
	r := &Record{
		ID: j.ID, Stream: j.Stream, Key: j.Key, Worker: j.Worker, ErrorClass: j.ErrorClass, ExitCode: j.ExitCode,
		Inputs: j.Inputs, Log: j.Log,
		Created:  min(InstantOf(firstTime(j.CreatedAt, j.StartedAt, j.FinishTime())), InstantOf(j.FinishTime())),
		Started:  InstantOf(j.StartedAt),
		Finished: InstantOf(j.FinishTime()),

		EventsDropped: j.EventsDropped, Owner: j.Owner, Status: j.Status, Pinned: j.Pinned,
		line: line, headSize: int32(headSize), eventCount: int32(eventCount),
	}
	if j.Status.Active() {
		r.active = new(*j)
	} else {
		r.words = wordsOf(j)
	}
	return r
}

// Job returns the whole job.
func (r *Record) Job() Job {
	head := r.active
	if head == nil {
		head = new(Job)
		if err := json.Unmarshal(r.AppendWith(nil, Events{}), head); err != nil {
			panic("job: a record cannot be decoded: " + err.Error())
		}
	}
	j := *head
	j.Progress = r.Events()
	return j
}

// Events returns the job's events.
func (r *Record) Events() Events {
	if r.eventCount == 0 {
		return Events{}
	}
	return Events{joined: r.line[int(r.headSize)+len(progressOpen) : len(r.line)-len(progressClose+"}")], count: int(r.eventCount)}
}

// Line is the job as one line of JSON. The caller must not change it.
func (r *Record) Line() []byte { return r.line }

// AppendWith appends the job's JSON with events in place of its own.
func (r *Record) AppendWith(b []byte, events Events) []byte {
	return appendLine(b, r.line[:r.headSize], events)
}

// Size is what the job takes in jobs.json.
func (r *Record) Size() int64 { return int64(len(r.line)) + lineOverhead }

// Lease is an active job's lease, or zero.
func (r *Record) Lease() Duration {
	if r.active == nil {
		return 0
	}
	return r.active.Lease
}

// CompareAge orders records oldest first: by finish time, then by id.
func CompareAge(a, b *Record) int { return a.Outcome().Compare(b.Outcome()) }

// Outcome is how and when one job ended.
type Outcome struct {
	ID     ID      `json:"id"`
	Status Status  `json:"status"`
	At     Instant `json:"finished_at"`
}

// Outcome returns the job's.
func (r *Record) Outcome() Outcome { return Outcome{ID: r.ID, Status: r.Status, At: r.Finished} }

// Compare orders outcomes oldest first. The zero Outcome is older than any other.
func (o Outcome) Compare(other Outcome) int {
	if o.At != other.At {
		return cmp.Compare(o.At, other.At)
	}
	return cmp.Compare(o.ID, other.ID)
}

// CompareID orders records by id.
func CompareID(a, b *Record) int { return cmp.Compare(a.ID, b.ID) }
