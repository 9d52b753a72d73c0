package observe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
)

// Count is a number with its noun: "1 job", "1,200 jobs".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Span is a policy's duration in words, exactly: "3 days", "25 hours".
func Span(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if d%unit.size == 0 {
			return Count(int(d/unit.size), unit.name)
		}
	}
	return d.String()
}

// Elapsed is a measured duration to two units: "850ms", "4.2s", "3m 07s", "2h 05m", "3d 4h".
func Elapsed(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return strconv.FormatFloat(d.Truncate(100*time.Millisecond).Seconds(), 'f', -1, 64) + "s"
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}

// Relative is a time as seen from now: "3 minutes ago", "2 days from now".
func Relative(t, now time.Time) string { return humanize.RelTime(t, now, "ago", "from now") }

// Stamp is a time inside a sentence.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// WhyKept says in one sentence why a retained job is kept, and until when.
func WhyKept(v *jobstore.View, r *job.Record) string {
	verdict := v.Verdict(r)
	ttl, rule := v.Policy.TTLFor(r.Stream, r.Status)
	switch verdict.Reason {
	case prune.Active:
		return "Kept because it has not finished: an active job is never pruned."
	case prune.Pinned:
		return "Kept because it is pinned: age does not remove it until it is unpinned."
	case prune.LatestFailure:
		return "Kept as its stream's latest failure: age does not remove it until a newer failure takes its place."
	case prune.KeptForever:
		return fmt.Sprintf("Kept because %s jobs are kept forever%s: only a cap can remove it.", r.Status, byRule(rule))
	default:
		span, _ := ttl.Span()
		return fmt.Sprintf("Kept until %s, because %s jobs are kept for %s after they finish%s.",
			Stamp(verdict.ExpiresAt.Time()), r.Status, Span(span), byRule(rule))
	}
}

// WhyGone says when and by which rule a job was removed, or that this is no longer known.
func WhyGone(gone *jobstore.GoneError) string {
	t := gone.Tombstone
	if t == nil {
		return fmt.Sprintf("%s existed, but is no longer retained, and neither is the record of when and why it was removed.", gone.ID)
	}
	at := Stamp(t.RemovedAt.Time())
	switch t.Reason {
	case prune.Expired:
		limit := t.Limit
		if span, err := job.ParseDuration(limit); err == nil {
			limit = Span(span)
		}
		return fmt.Sprintf("%s expired and was removed on %s: %s jobs were kept for %s after they finished%s.", t.ID, at, t.Status, limit, byRule(t.Rule))
	case prune.OverJobs:
		return fmt.Sprintf("%s was removed on %s to keep the history within %s finished jobs (max_jobs).", t.ID, at, t.Limit)
	case prune.OverBytes:
		return fmt.Sprintf("%s was removed on %s to keep the history within %s (max_bytes).", t.ID, at, t.Limit)
	default:
		return fmt.Sprintf("%s was removed on %s by an operator, with jobsd forget.", t.ID, at)
	}
}

// WhyInterrupted says why jobsd gave up on a job. It is empty when jobsd did not.
func WhyInterrupted(j *job.Job) string {
	switch j.InterruptedBy {
	case job.ByRestart:
		return "jobsd restarted while this job was active, and the job held no lease."
	case job.ByLease:
		return fmt.Sprintf("Nothing was heard of this job for its lease of %s.", Span(time.Duration(j.Lease)))
	case job.BySilence:
		return "Nothing was heard of this job for longer than abandon_after."
	default:
		return ""
	}
}

// Trouble is one line on what went wrong with a job. It is empty when nothing is known to have.
func Trouble(j *job.Job) string {
	if line, _, _ := strings.Cut(strings.TrimSpace(j.Error), "\n"); line != "" {
		return line
	}
	if j.ExitCode != nil && *j.ExitCode != 0 {
		return fmt.Sprintf("exit code %d", *j.ExitCode)
	}
	return cmp.Or(WhyInterrupted(j), j.ErrorClass)
}

func byRule(match string) string {
	if match == "" {
		return ""
	}
	return fmt.Sprintf(" (stream rule %q)", match)
}
