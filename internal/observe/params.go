package observe

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"jobsd/internal/job"
)

// The limits on a query.
const (
	DefaultLimit  = 50
	MaxLimit      = 1000
	MaxValues     = 32
	MaxValueBytes = 512
)

// QueryError lists what is wrong with a query, one problem for each parameter.
type QueryError []job.InvalidError

func (e QueryError) Error() string {
	problems := make([]string, len(e))
	for i := range e {
		problems[i] = e[i].Error()
	}
	return strings.Join(problems, "; ")
}

// For returns what is wrong with one parameter, or "".
func (e QueryError) For(name string) string {
	for _, invalid := range e {
		if invalid.Field == name {
			return invalid.Problem
		}
	}
	return ""
}

// Params reads query parameters, and collects what is wrong with them. An
// empty value counts as none, because that is what a form sends.
type Params struct {
	values   url.Values
	problems QueryError
}

// ReadParams starts reading a raw query that may hold only the known parameters.
func ReadParams(rawQuery string, known ...string) *Params {
	if rawQuery == "" {
		return &Params{}
	}
	values, err := url.ParseQuery(rawQuery)
	p := &Params{values: values}
	if err != nil {
		p.Refuse("", "the query is malformed: "+err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) && len(p.problems) < MaxValues {
			p.Refuse(strings.ToValidUTF8(fmt.Sprintf("%.40s", name), "?"), "unknown query parameter"+knownHint(known))
		}
	}
	return p
}

func knownHint(known []string) string {
	if len(known) == 0 {
		return ""
	}
	return " (known: " + strings.Join(known, ", ") + ")"
}

// Refuse notes a problem with a parameter.
func (p *Params) Refuse(name, problem string) {
	if p.problems.For(name) == "" {
		p.problems = append(p.problems, job.InvalidError{Field: name, Problem: problem})
	}
}

// Err returns a QueryError if anything was wrong.
func (p *Params) Err() error {
	if len(p.problems) == 0 {
		return nil
	}
	return p.problems
}

// All returns a parameter's values.
func (p *Params) All(name string) (values []string) {
	for _, value := range p.values[name] {
		switch {
		case len(values) == MaxValues:
			p.Refuse(name, fmt.Sprintf("may be given at most %d times", MaxValues))
		case len(value) > MaxValueBytes || !utf8.ValidString(value):
			p.Refuse(name, fmt.Sprintf("must be at most %d bytes of UTF-8", MaxValueBytes))
		case value != "":
			values = append(values, value)
		}
	}
	return values
}

// One returns a parameter's only value, or "".
func (p *Params) One(name string) string {
	values := p.All(name)
	if len(values) > 1 {
		p.Refuse(name, "may be given only once")
	}
	if len(values) != 1 {
		return ""
	}
	return values[0]
}

// Int returns a whole number within a range, or fallback when there is none.
func (p *Params) Int(name string, fallback, lowest, highest int) int {
	text := p.One(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < lowest || n > highest {
		p.Refuse(name, fmt.Sprintf("must be a whole number from %d to %d", lowest, highest))
		return fallback
	}
	return n
}

// Bool returns true or false, and false when there is neither.
func (p *Params) Bool(name string) bool {
	text := p.One(name)
	value, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		p.Refuse(name, "must be true or false")
	}
	return value
}

// Time returns an RFC 3339 time, a date in UTC, or the time a duration before now.
func (p *Params) Time(name string, now time.Time) job.Instant {
	text := strings.TrimSpace(p.One(name))
	if text == "" {
		return 0
	}
	// An offset's "+" arrives as a space when a URL is typed by hand.
	t, err := job.ParseTime(strings.ReplaceAll(text, " ", "+"), func(ago time.Duration) time.Time { return now.Add(-ago) })
	if err != nil {
		p.Refuse(name, err.Error())
		return 0
	}
	return max(job.InstantOf(t), 1)
}
