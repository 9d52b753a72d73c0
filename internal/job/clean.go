package job

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/redact"
)

// Clean validates the report and returns it masked and cut. Only a clean
// report may reach the disk.
func (r Report) Clean(m *redact.Masker) (Report, error) {
	err := cmp.Or(
		CheckStream(r.Stream), checkOptionalName("key", r.Key),
		checkTime("created_at", r.CreatedAt), checkTime("updated_at", r.UpdatedAt),
		checkCount("inputs", len(r.Inputs), MaxInputs), checkCount("progress", len(r.Progress), MaxReportEvents),
	)
	if err != nil {
		return r, err
	}
	r.Status = cmp.Or(r.Status, Running)
	if r.Change, err = r.Change.Clean(m); err != nil {
		return r, err
	}
	r.Type = Cut(m.Text(r.Type), MaxNameBytes)
	if len(r.Command.Args) > 0 {
		r.Command = Command{Line: Cut(m.Args(r.Command.Args), MaxCommandBytes)}
	} else {
		r.Command.Line = Cut(m.Text(r.Command.Line), MaxCommandBytes)
	}
	r.Inputs = distinct(r.Inputs)
	r.Progress = slices.Clone(r.Progress)
	for i := range r.Progress {
		if r.Progress[i], err = r.Progress[i].Clean(m); err != nil {
			return r, fmt.Errorf("progress[%d].%w", i, err)
		}
	}
	return r, nil
}

// Clean validates the change and returns it masked and cut.
func (c Change) Clean(m *redact.Masker) (Change, error) {
	err := cmp.Or(
		checkOptionalName("worker", c.Worker),
		checkTime("started_at", c.StartedAt), checkTime("finished_at", c.FinishedAt),
		checkCounter("steps", c.Steps), checkCounter("completed", c.Completed),
		checkCount("labels", len(c.Labels), MaxLabels),
	)
	switch {
	case err != nil:
		return c, err
	case !c.FinishedAt.IsZero() && !c.Status.Finished():
		return c, Invalid("finished_at", "needs a finished status, such as succeeded or failed")
	case c.Lease != nil && (time.Duration(*c.Lease) < MinLease || time.Duration(*c.Lease) > MaxLease):
		return c, Invalid("lease", fmt.Sprintf("must be from %s to %s", Duration(MinLease), Duration(MaxLease)))
	case c.ExitCode != nil && (*c.ExitCode < math.MinInt32 || *c.ExitCode > math.MaxUint32):
		return c, Invalid("exit_code", "must fit in 32 bits")
	}
	if c.Error != nil {
		c.Error = new(Cut(m.Text(*c.Error), MaxErrorBytes))
	}
	if c.ErrorClass != nil {
		c.ErrorClass = new(Cut(m.Text(*c.ErrorClass), MaxNameBytes))
	}
	c.Labels, err = cleanLabels(c.Labels, m)
	return c, err
}

func cleanLabels(labels map[string]*string, m *redact.Masker) (map[string]*string, error) {
	if len(labels) == 0 {
		return labels, nil
	}
	clean := make(map[string]*string, len(labels))
	for name, value := range labels {
		if CheckName("", name) != nil || len(name) > MaxLabelName || strings.Contains(name, "=") {
			return nil, Invalid("labels", fmt.Sprintf("the name %.40q must be 1 to %d bytes of printable UTF-8 without \"=\"", name, MaxLabelName))
		}
		if value != nil {
			value = new(Cut(m.Field(name, *value), MaxLabelBytes))
		}
		clean[cleanLabelName(name, m)] = value
	}
	return clean, nil
}

func cleanLabelName(name string, m *redact.Masker) string { return Cut(m.Text(name), MaxLabelName) }

// Clean validates the event and returns it masked and cut.
func (e Event) Clean(m *redact.Masker) (Event, error) {
	if err := cmp.Or(checkTime("at", e.At), checkData(e.Data)); err != nil {
		return e, err
	}
	return e.masked(m)
}

func (e Event) masked(m *redact.Masker) (_ Event, err error) {
	e.Type = Cut(m.Text(e.Type), MaxNameBytes)
	e.Phase = Cut(m.Text(e.Phase), MaxNameBytes)
	e.Message = Cut(m.Text(e.Message), MaxMessageBytes)
	if e.Data, err = maskJSON(e.Data, m); err != nil {
		return e, Invalid("data", err.Error())
	}
	return e, nil
}

func maskJSON(value jsontext.Value, m *redact.Masker) (jsontext.Value, error) {
	if len(value) == 0 {
		return nil, nil
	}
	// Formatting replaces invalid UTF-8, as decoding does in every other field.
	value, err := jsontext.AppendFormat(nil, value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return m.JSON(value)
}

func checkData(data jsontext.Value) error {
	if len(data) > MaxDataBytes {
		return Invalid("data", fmt.Sprintf("is %d bytes long; at most %d are allowed", len(data), MaxDataBytes))
	}
	return checkDepth("data", data)
}

func checkDepth(field string, value jsontext.Value) error {
	if len(value) <= 2*MaxDataDepth {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true))
	for _, err := dec.ReadToken(); err == nil; _, err = dec.ReadToken() {
		if dec.StackDepth() > MaxDataDepth {
			return Invalid(field, fmt.Sprintf("is nested more than %d levels deep", MaxDataDepth))
		}
	}
	return nil
}

func checkTime(field string, t time.Time) error {
	if !t.IsZero() && t.Before(earliest) {
		return Invalid(field, "must be after 1970-01-01T00:00:00Z")
	}
	return nil
}

func checkCount(field string, count, limit int) error {
	if count > limit {
		return Invalid(field, fmt.Sprintf("has %d entries; at most %d are allowed", count, limit))
	}
	return nil
}

func checkCounter(field string, n *int64) error {
	if n != nil && *n < 0 {
		return Invalid(field, "must not be negative")
	}
	return nil
}

func distinct(names []string) (once []string) {
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}
