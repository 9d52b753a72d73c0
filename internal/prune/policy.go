// Package prune makes every keep-or-remove decision. It does no I/O and has no
// clock: the same jobs, policy and time always give the same answer.
package prune

import (
	"strings"
	"time"

	"jobsd/internal/job"
)

// TTL is how long a finished job is kept for its age. The zero value is "not
// set", which is neither "forever" nor "at once".
type TTL struct {
	span    time.Duration
	forever bool
}

// Forever turns age off.
var Forever = TTL{forever: true}

// After is the TTL that ends span after a job finished.
func After(span time.Duration) TTL { return TTL{span: span} }

// Span returns the TTL's length. It is false for Forever.
func (t TTL) Span() (time.Duration, bool) { return t.span, !t.forever }

// IsZero reports whether the TTL is not set.
func (t TTL) IsZero() bool { return t == TTL{} }

// String is the TTL as a configuration file gives it.
func (t TTL) String() string {
	if t.forever {
		return "forever"
	}
	return job.Duration(t.span).String()
}

// Policy is what to keep, and for how long. Every finished status has a TTL
// and every limit is positive.
type Policy struct {
	TTL job.ByStatus[TTL]

	MaxJobs       int
	MaxBytes      int64
	MaxActive     int
	MaxEvents     int
	MaxProtected  int
	MaxTombstones int
	MaxStreams    int // and as many workers

	MaxLogBytes    int64
	MaxJobLogBytes int64
	MaxInputBytes  int64

	AbandonAfter time.Duration
	WorkerTTL    time.Duration
	UploadTTL    time.Duration
	Interval     time.Duration

	Streams []StreamRule
}

// StreamRule overrides the policy for the streams that it matches.
type StreamRule struct {
	// Match is a whole stream name, in which * is any text.
	Match       string
	TTL         job.ByStatus[TTL]
	ExpectEvery time.Duration
}

// Default is the policy of an empty configuration.
func Default() Policy {
	const day = 24 * time.Hour
	return Policy{
		TTL: job.ByStatus[TTL]{
			// A Friday night run is still there on Monday.
			job.Succeeded: After(3 * day), job.Superseded: After(3 * day), job.Skipped: After(3 * day),
			job.Failed: After(14 * day), job.Interrupted: After(14 * day), job.Cancelled: After(7 * day),
		},
		MaxJobs: 10_000, MaxBytes: 64 << 20, MaxActive: 1000, MaxEvents: 256,
		MaxProtected: 1000, MaxTombstones: 10_000, MaxStreams: 10_000,
		MaxLogBytes: 1 << 30, MaxJobLogBytes: 8 << 20, MaxInputBytes: 1 << 30,
		AbandonAfter: day, WorkerTTL: 7 * day, UploadTTL: day, Interval: time.Minute,
	}
}

// TTLFor returns the TTL of a stream's jobs with a finished status, and the
// Match of the rule that set it, if one did.
func (p *Policy) TTLFor(stream string, status job.Status) (ttl TTL, rule string) {
	for i := range p.Streams {
		if r := &p.Streams[i]; !r.TTL[status].IsZero() && MatchStream(r.Match, stream) {
			return r.TTL[status], r.Match
		}
	}
	return p.TTL[status], ""
}

// ExpectEvery returns how often a stream must succeed, or zero when it need not.
func (p *Policy) ExpectEvery(stream string) time.Duration {
	for i := range p.Streams {
		if r := &p.Streams[i]; r.ExpectEvery > 0 && MatchStream(r.Match, stream) {
			return r.ExpectEvery
		}
	}
	return 0
}

// Declared lists the streams that rules name outright, which exist before they ever run.
func (p *Policy) Declared() []string {
	var names []string
	for i := range p.Streams {
		if match := p.Streams[i].Match; !strings.Contains(match, "*") {
			names = append(names, match)
		}
	}
	return names
}

// MatchStream reports whether match, in which * is any text, is the whole of stream.
func MatchStream(match, stream string) bool {
	literal, pattern, starred := strings.Cut(match, "*")
	if !starred {
		return stream == literal
	}
	rest, ok := strings.CutPrefix(stream, literal)
	for ok {
		if literal, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(rest, literal)
		}
		_, rest, ok = strings.Cut(rest, literal)
	}
	return false
}
