package job

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Job is one run of a work stream, as jobs.json holds it. Its maps and slices
// are shared between copies: replace them, never change them.
type Job struct {
	ID     ID     `json:"id"`
	Stream string `json:"stream"`
	Status Status `json:"status"`

	CreatedAt  time.Time `json:"created_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	Type       string            `json:"type,omitzero"`
	Worker     string            `json:"worker,omitzero"`
	Command    string            `json:"command,omitzero"`
	Labels     map[string]string `json:"labels,omitzero"`
	Error      string            `json:"error,omitzero"`
	ErrorClass string            `json:"error_class,omitzero"`
	ExitCode   *int              `json:"exit_code,omitzero"`
	Steps      int64             `json:"steps,omitzero"`
	Completed  int64             `json:"completed,omitzero"`

	Key    string   `json:"key,omitzero"`
	Lease  Duration `json:"lease,omitzero"`
	Inputs []string `json:"inputs,omitzero"`
	Pinned bool     `json:"pinned,omitzero"`
	Log    Log      `json:"log,omitzero"`

	// Owner is the local user who alone may change the job through the shared socket.
	Owner Owner `json:"owner_uid,omitzero"`
	// InterruptedBy is set while the result is jobsd's guess, which the job's reporter may overrule.
	InterruptedBy Interruption `json:"interrupted_by,omitzero"`

	EventsDropped int64  `json:"events_dropped,omitzero"`
	Progress      Events `json:"progress,omitzero"`

	// Unknown keeps the fields that another program wrote.
	Unknown jsontext.Value `json:",embed"`
}

// Owner is the uid of a member of the reporting group. Zero is everyone who is
// trusted with all jobs: root, the daemon's user and holders of a token.
type Owner uint32

// Interruption says why jobsd gave up on a job.
type Interruption string

// The ways in which jobsd gives up on a job.
const (
	ByRestart Interruption = "restart"
	ByLease   Interruption = "lease"
	BySilence Interruption = "abandon_after"
)

// Log says what became of a job's output. The zero value means that it never had any.
type Log struct {
	// Name is random, so that no other job or directory shares the archive copy.
	Name string `json:"name"`
	// Archived is set once the archive holds the whole log.
	Archived bool `json:"archived,omitzero"`
	// Evicted is set once max_log_bytes has taken the local copy.
	Evicted bool `json:"evicted,omitzero"`
	// Cut is set once lines between head and tail are gone.
	Cut bool `json:"cut,omitzero"`
}

// FinishTime is the time by which a job counts as old or new.
func (j *Job) FinishTime() time.Time { return firstTime(j.FinishedAt, j.UpdatedAt, j.CreatedAt) }

// Elapsed is how long the job ran, or has run by now. It is false when its start is not known.
func (j *Job) Elapsed(now time.Time) (time.Duration, bool) {
	if j.StartedAt.IsZero() {
		return 0, false
	}
	if j.Status.Finished() {
		now = j.FinishTime()
	}
	return max(0, now.Sub(j.StartedAt)), true
}
