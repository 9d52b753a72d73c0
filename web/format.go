package web

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"jobsd/internal/job"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// How a time is written until the script puts it in the reader's zone.
const (
	dateLayout  = "Jan 2, 15:04:05 UTC"
	yearLayout  = "Jan 2, 2006, 15:04 UTC"
	clockLayout = "15:04:05"
	// stampLayout and stampPattern read observe.Stamp.
	stampLayout = "2006-01-02 15:04 UTC"
)

const day = 24 * time.Hour

// pair is a named value.
type pair struct{ name, value string }

var stampPattern = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d UTC`)

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string {
	return strings.Replace(humanize.IBytes(uint64(max(0, bytes))), ".0 ", " ", 1)
}

// share is part as a percentage of whole, for the width of a bar.
func share[N int | int64](part, whole N) string {
	return strconv.FormatFloat(100*min(1, max(0, float64(part)/float64(max(1, whole)))), 'f', 2, 64) + "%"
}

func machineTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// needsYear reports whether a time is far enough away to be mistaken without its year.
func (v *visit) needsYear(t time.Time) bool { return v.Now.Sub(t).Abs() > 180*day }

func (v *visit) date(t time.Time) string {
	if v.needsYear(t) {
		return t.UTC().Format(yearLayout)
	}
	return t.UTC().Format(dateLayout)
}

// stamps yields the pieces of a sentence, each with the time that it is, if it is one.
func stamps(text string) iter.Seq2[string, time.Time] {
	return func(yield func(string, time.Time) bool) {
		done := 0
		for _, at := range stampPattern.FindAllStringIndex(text, -1) {
			stamp := text[at[0]:at[1]]
			t, _ := time.Parse(stampLayout, stamp) // what only looks like a time stays text
			if !yield(text[done:at[0]], time.Time{}) || !yield(stamp, t) {
				return
			}
			done = at[1]
		}
		yield(text[done:], time.Time{})
	}
}

// capital begins one of jobsd's own phrases with a capital, unless it begins with a name.
func capital(phrase string) string {
	first, _, _ := strings.Cut(phrase, " ")
	if first == "" || first == "jobsd" || strings.Contains(first, "_") || first[0] < 'a' || first[0] > 'z' {
		return phrase
	}
	return strings.ToUpper(phrase[:1]) + phrase[1:]
}

func stateName(name string) string {
	if name == string(prune.OK) {
		return "OK"
	}
	return capital(name)
}

// current is the value of aria-current.
func current(is bool) string {
	if is {
		return "page"
	}
	return "false"
}

// every is "every hour" or "every 2 hours".
func every(d time.Duration) string { return "every " + strings.TrimPrefix(observe.Span(d), "1 ") }

func ttlWords(ttl prune.TTL) string {
	if span, finite := ttl.Span(); finite {
		return observe.Span(span)
	}
	return "forever"
}

// elapsed is how long a job ran or has run, and empty when its start is not known.
func (v *visit) elapsed(j *job.Job) string {
	d, known := j.Elapsed(v.Now)
	if !known || d == 0 && j.Status.Finished() {
		return ""
	}
	if j.Status.Active() && d >= time.Second {
		d = d.Truncate(time.Second)
	}
	return observe.Elapsed(d)
}

func progressWords(j *job.Job) string {
	if j.Steps == 0 {
		return number(j.Completed) + " done"
	}
	return fmt.Sprintf("%s of %s", number(j.Completed), number(j.Steps))
}

var reasonNames = map[prune.Reason]string{
	prune.Active: "Active", prune.Pinned: "Pinned", prune.LatestFailure: "Latest failure", prune.KeptForever: "Forever", prune.WithinTTL: "Within TTL",
	prune.Expired: "Expired", prune.OverJobs: "Over max_jobs", prune.OverBytes: "Over max_bytes", prune.Forgotten: "Forgotten",
}

// timeLeft is how long a job has until it expires, in one unit.
func (v *visit) timeLeft(until time.Time) string {
	switch left := until.Sub(v.Now); {
	case left <= 0:
		return "Expiring"
	case left < 2*time.Hour:
		return observe.Span(max(time.Minute, left.Round(time.Minute))) + " left"
	case left < 2*day:
		return observe.Span(left.Round(time.Hour)) + " left"
	default:
		return observe.Span(left.Round(day)) + " left"
	}
}
