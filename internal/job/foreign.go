package job

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/redact"
)

// logName keeps a name from a file from reaching outside the archive.
var logName = regexp.MustCompile(`^[0-9A-Za-z]+$`)

// maxForeignHead leaves a job room for the fields that jobsd may yet add.
const maxForeignHead = MaxBytes - 1<<10

// ParseForeign reads one job that another program, or a person, wrote. It
// masks it, and fills in what jobsd needs and the writer may have left out.
// The id may be missing.
func ParseForeign(text []byte, m *redact.Masker, now time.Time) (Job, error) {
	var foreign struct {
		Job
		Progress []StoredEvent `json:"progress"`
		// Retention comes with jobs saved from the API. It is derived, never stored.
		Retention jsontext.Value `json:"retention"`
	}
	if err := json.Unmarshal(text, &foreign, typedTimes); err != nil {
		return Job{}, explain(err)
	}
	j := foreign.Job
	if j.Status == 0 {
		return j, Invalid("status", "is required")
	}
	if err := j.mask(m); err != nil {
		return j, err
	}
	for i := range foreign.Progress {
		if err := foreign.Progress[i].mask(m); err != nil {
			return j, err
		}
		j.Progress = j.Progress.with(&foreign.Progress[i])
	}
	j.Inputs = distinct(j.Inputs)
	if j.Stream == "" {
		j.Stream = j.derivedStream()
	}
	if len(j.Log.Name) > 64 || !logName.MatchString(j.Log.Name) {
		j.Log = Log{}
	}
	if j.Status != Interrupted {
		j.InterruptedBy = ""
	}
	j.normalizeTimes(now)
	// Dropping events cannot make room for this, and the caps would take other jobs in its place.
	if size := len(j.appendHead(make([]byte, 0, 1024))); size > maxForeignHead {
		return j, Invalid("", fmt.Sprintf("the job takes %d bytes without its events; at most %d are allowed", size, maxForeignHead))
	}
	return j, cmp.Or(CheckStream(j.Stream), checkOptionalName("key", j.Key), checkOptionalName("worker", j.Worker))
}

// Imported returns a foreign job as a new one of this directory: it was heard of
// now, and its log and its owner stayed behind.
func (j Job) Imported(now time.Time) Job {
	if j.Status.Active() {
		j.CreatedAt, j.UpdatedAt = firstTime(j.CreatedAt, j.StartedAt, j.UpdatedAt), now
	}
	j.Log, j.Owner = Log{}, 0
	return j
}

// normalizeTimes treats times as reported ones: a job that finished in the future would hide its stream's real results.
func (j *Job) normalizeTimes(now time.Time) {
	for _, t := range [...]*time.Time{&j.CreatedAt, &j.StartedAt, &j.UpdatedAt, &j.FinishedAt} {
		*t = min(InstantOf(*t), InstantOf(now)).Time()
	}
	if j.Status.Active() {
		j.FinishedAt = time.Time{}
	}
	if j.FinishTime().IsZero() {
		j.CreatedAt = firstTime(j.StartedAt, now)
	}
}

func (j *Job) mask(m *redact.Masker) (err error) {
	j.Type = Cut(m.Text(j.Type), MaxNameBytes)
	j.Command = Cut(m.Text(j.Command), MaxCommandBytes)
	j.Error = Cut(m.Text(j.Error), MaxErrorBytes)
	j.ErrorClass = Cut(m.Text(j.ErrorClass), MaxNameBytes)
	if given := j.Labels; given != nil {
		j.Labels = make(map[string]string, len(given))
		for name, value := range given {
			j.Labels[cleanLabelName(name, m)] = Cut(m.Field(name, value), MaxLabelBytes)
		}
	}
	if err := checkDepth("an unknown field", j.Unknown); err != nil {
		return err
	}
	j.Unknown, err = maskJSON(j.Unknown, m)
	return err
}

func (e *StoredEvent) mask(m *redact.Masker) (err error) {
	if err := cmp.Or(checkDepth("an event's data", e.Data), checkDepth("an event's unknown field", e.Unknown)); err != nil {
		return err
	}
	e.At = InstantOf(e.At).Time()
	if e.Event, err = e.masked(m); err != nil {
		return err
	}
	e.Unknown, err = maskJSON(e.Unknown, m)
	return err
}

// derivedStream names the stream of a job that gitcode-mcp wrote.
func (j *Job) derivedStream() string {
	var older struct {
		Registration string `json:"registration_id"`
		Repo         string `json:"repo_id"`
		Cache        string `json:"cache_uuid"`
	}
	_ = json.Unmarshal(j.Unknown, &older) // fields that are absent, or not text, name nothing
	parts := []string{j.Type, older.Registration}
	if older.Registration == "" {
		parts = []string{j.Type, older.Repo, older.Cache}
	}
	name := strings.Map(func(r rune) rune {
		if !printable(r) {
			return '?'
		}
		return r
	}, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/"))
	return Cut(cmp.Or(name, "unknown"), MaxNameBytes)
}
