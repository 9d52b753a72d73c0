package web

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

const shownRemovals = 10

// retentionPage is the observation, in words.
type retentionPage struct {
	*visit
	seen observe.Observation
}

func retention(v *visit) page {
	return page{title: "Retention", section: "/retention", live: true, body: (&retentionPage{v, v.Observation()}).html()}
}

var keepWords = map[prune.Reason]string{
	prune.Active:        "Not finished, so never pruned.",
	prune.Pinned:        "Exempt from age until unpinned.",
	prune.LatestFailure: "Each stream's newest failure does not expire.",
	prune.KeptForever:   "Their TTL is forever; only a cap removes them.",
	prune.WithinTTL:     "Younger than the TTL of their status.",
}

var removalHeadings = map[prune.Reason]string{
	prune.Expired: "by age", prune.OverJobs: "by max_jobs", prune.OverBytes: "by max_bytes", prune.Forgotten: "by forget",
}

var triggerWords = map[jobstore.Trigger]string{
	jobstore.OnLoad: "at start", jobstore.OnCompletion: "as a job finished", jobstore.OnUpdate: "as a job changed",
	jobstore.OnTick: "on schedule", jobstore.OnReload: "on reload",
}

// capWords describes each cap: its name for people, and what happens when it is full.
var capWords = map[string]struct{ name, whenFull string }{
	"max_jobs":        {"Finished jobs", "those nearest expiry go first"},
	"max_bytes":       {"History size", "those nearest expiry go first"},
	"max_active":      {"Active jobs", "new ones are refused"},
	"max_protected":   {"Protected failures", "the oldest expire by age"},
	"max_streams":     {"Streams", "the longest idle are forgotten"},
	"max_log_bytes":   {"Logs", "archived and old logs go first"},
	"max_input_bytes": {"Input files", "uploads are refused"},
}

func capAmount(c observe.Cap, n int64) string {
	if strings.HasSuffix(c.Name, "_bytes") {
		return size(n)
	}
	return number(n)
}

// nearlyFull marks a cap at 80% or more.
func nearlyFull(c observe.Cap) bool { return 5*c.Used >= 4*c.Limit }

// ruleWords says what a stream rule does.
func ruleWords(rule *prune.StreamRule) string {
	var order []prune.TTL
	statuses := make(map[prune.TTL][]string)
	for _, status := range job.FinishedStatuses {
		if ttl := rule.TTL[status]; !ttl.IsZero() {
			if statuses[ttl] == nil {
				order = append(order, ttl)
			}
			statuses[ttl] = append(statuses[ttl], status.String())
		}
	}
	var sentences []string
	for _, ttl := range order {
		kept := ttlWords(ttl)
		if ttl != prune.Forever {
			kept = "for " + kept
		}
		sentences = append(sentences, fmt.Sprintf("%s jobs are kept %s.", capital(english.WordSeries(statuses[ttl], "and")), kept))
	}
	if rule.ExpectEvery > 0 {
		sentences = append(sentences, fmt.Sprintf("Overdue after %s without a success.", observe.Span(rule.ExpectEvery)))
	}
	if sentences == nil {
		return "Known before its first job; the general policy applies."
	}
	return strings.Join(sentences, " ")
}

// otherLimits are the policy's settings that have no meter.
func (p *retentionPage) otherLimits() []pair {
	policy := p.Policy
	return []pair{
		{"interval", "A pass runs whenever a job finishes, and " + every(policy.Interval) + "."},
		{"max_events", fmt.Sprintf("A job keeps its newest %s; %s dropped so far.",
			observe.Count(policy.MaxEvents, "event"), number(p.seen.Removed.EventsDropped))},
		{"max_job_log_bytes", "A log over " + size(policy.MaxJobLogBytes) + " keeps its head and its tail."},
		{"max_tombstones", "The newest " + observe.Count(policy.MaxTombstones, "routine removal") + " can be explained, and as many diagnostic ones."},
		{"abandon_after", "A job without a lease is interrupted after " + observe.Span(policy.AbandonAfter) + " of silence."},
		{"worker_ttl", "An inactive worker is removed after " + observe.Span(policy.WorkerTTL) + "."},
		{"upload_ttl", "An input file that no job uses is deleted " + observe.Span(policy.UploadTTL) + " after its upload."},
	}
}

// causeWords is why a job was removed, in a few words.
func causeWords(cause prune.Cause) string {
	switch {
	case cause.Reason == prune.Expired:
		return "Expired after " + cause.Limit
	case cause.Limit != "":
		return fmt.Sprintf("%s (%s)", reasonNames[cause.Reason], cause.Limit)
	default:
		return reasonNames[cause.Reason]
	}
}

var archiveNames = map[string]string{"dir": "A directory", "s3": "An S3 bucket"}
