package job

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Report creates a job.
type Report struct {
	Stream    string    `json:"stream"`
	Key       string    `json:"key,omitzero"`
	Type      string    `json:"type,omitzero"`
	Command   Command   `json:"command,omitzero"`
	Inputs    []string  `json:"inputs,omitzero"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	Progress  []Event   `json:"progress,omitzero"`
	Change
}

// Change alters a job. What it leaves out stays as it is.
type Change struct {
	Status     Status    `json:"status,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Worker     string    `json:"worker,omitzero"`
	Lease      *Duration `json:"lease,omitzero"`
	Error      *string   `json:"error,omitzero"`
	ErrorClass *string   `json:"error_class,omitzero"`
	ExitCode   *int      `json:"exit_code,omitzero"`
	Steps      *int64    `json:"steps,omitzero"`
	Completed  *int64    `json:"completed,omitzero"`
	// Labels are merged into the job's; a null value removes one.
	Labels map[string]*string `json:"labels,omitzero"`
}

// Command is a command line. JSON may give it as a string or as an array of arguments.
type Command struct {
	Line string
	Args []string
}

// IsZero reports whether no command was given.
func (c Command) IsZero() bool { return c.Line == "" && len(c.Args) == 0 }

// MarshalJSONTo implements json.MarshalerTo.
func (c Command) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(c.Args) > 0 {
		return json.MarshalEncode(enc, c.Args)
	}
	return json.MarshalEncode(enc, c.Line)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *Command) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '[':
		return json.UnmarshalDecode(dec, &c.Args)
	case '"', 'n':
		return json.UnmarshalDecode(dec, &c.Line)
	default:
		return errors.New("must be a string or an array of strings")
	}
}
