package job

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Status says where a job is in its life. The zero value is "not given".
type Status uint8

// The statuses: two active, three routine, three diagnostic.
const (
	Queued Status = iota + 1
	Running
	Succeeded
	Superseded
	Skipped
	Failed
	Interrupted
	Cancelled
	statusEnd
)

// The statuses in the order in which they are shown.
var (
	Statuses         = []Status{Queued, Running, Succeeded, Superseded, Skipped, Failed, Interrupted, Cancelled}
	ActiveStatuses   = Statuses[:2:2]
	FinishedStatuses = Statuses[2:]
)

var statusNames = [statusEnd]string{
	Queued: "queued", Running: "running",
	Succeeded: "succeeded", Superseded: "superseded", Skipped: "skipped",
	Failed: "failed", Interrupted: "interrupted", Cancelled: "cancelled",
}

var statusByName = func() map[string]Status {
	names := map[string]Status{
		"pending": Queued, "cancelling": Running, "completed": Succeeded, "discarded": Failed, "canceled": Cancelled,
	}
	for _, s := range Statuses {
		names[s.String()] = s
	}
	return names
}()

// ParseStatus reads a status or one of its aliases, in any letter case.
func ParseStatus(text string) (Status, error) {
	if s, ok := statusByName[strings.ToLower(text)]; ok {
		return s, nil
	}
	return 0, fmt.Errorf("unknown status %.40q: use one of %s", text, strings.Join(statusNames[Queued:], ", "))
}

func (s Status) String() string { return statusNames[s] }

// Active reports whether the job has yet to finish.
func (s Status) Active() bool { return s == Queued || s == Running }

// Finished reports whether the job has a result.
func (s Status) Finished() bool { return s >= Succeeded }

// Diagnostic reports whether the result is evidence of something going wrong.
func (s Status) Diagnostic() bool { return s >= Failed }

// Failure reports whether the result makes its stream failing.
func (s Status) Failure() bool { return s == Failed || s == Interrupted }

// AppendText implements encoding.TextAppender.
func (s Status) AppendText(b []byte) ([]byte, error) { return append(b, s.String()...), nil }

// MarshalText implements encoding.TextMarshaler.
func (s Status) MarshalText() ([]byte, error) { return s.AppendText(nil) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Status) UnmarshalText(text []byte) (err error) {
	*s, err = ParseStatus(string(text))
	return err
}

// ByStatus holds one value per status, indexed by it. In JSON it is an object
// of the values that are not zero.
type ByStatus[T comparable] [statusEnd]T

// MarshalJSONTo implements json.MarshalerTo.
func (b ByStatus[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	var zero T
	set := make(map[Status]T)
	for _, s := range Statuses {
		if b[s] != zero {
			set[s] = b[s]
		}
	}
	return json.MarshalEncode(enc, set, json.Deterministic(true))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (b *ByStatus[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var set map[Status]T
	err := json.UnmarshalDecode(dec, &set)
	for s, value := range set {
		b[s] = value
	}
	return err
}

// Sum adds up the counts of the given statuses.
func Sum(counts ByStatus[int], statuses []Status) (total int) {
	for _, s := range statuses {
		total += counts[s]
	}
	return total
}
