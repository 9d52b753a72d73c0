package observe

import (
	"jobsd/internal/job"
	"jobsd/internal/prune"
)

// Policy is the policy in force, under the configuration's names.
type Policy struct {
	TTL            map[job.Status]Seconds `json:"ttl"`
	MaxJobs        int                    `json:"max_jobs"`
	MaxBytes       int64                  `json:"max_bytes"`
	MaxActive      int                    `json:"max_active"`
	MaxEvents      int                    `json:"max_events"`
	MaxProtected   int                    `json:"max_protected"`
	MaxTombstones  int                    `json:"max_tombstones"`
	MaxStreams     int                    `json:"max_streams"`
	MaxLogBytes    int64                  `json:"max_log_bytes"`
	MaxJobLogBytes int64                  `json:"max_job_log_bytes"`
	MaxInputBytes  int64                  `json:"max_input_bytes"`
	AbandonAfter   Seconds                `json:"abandon_after"`
	WorkerTTL      Seconds                `json:"worker_ttl"`
	UploadTTL      Seconds                `json:"upload_ttl"`
	Interval       Seconds                `json:"interval"`
	Streams        []StreamRule           `json:"streams"`
}

// StreamRule is one of the policy's stream rules.
type StreamRule struct {
	Match       string                 `json:"match"`
	TTL         map[job.Status]Seconds `json:"ttl"`
	ExpectEvery Seconds                `json:"expect_every,omitzero"`
}

func policyOf(p *prune.Policy) Policy {
	rules := make([]StreamRule, len(p.Streams))
	for i := range p.Streams {
		rule := &p.Streams[i]
		rules[i] = StreamRule{Match: rule.Match, TTL: ttlSeconds(&rule.TTL), ExpectEvery: seconds(rule.ExpectEvery)}
	}
	return Policy{
		TTL: ttlSeconds(&p.TTL), MaxJobs: p.MaxJobs, MaxBytes: p.MaxBytes, MaxActive: p.MaxActive, MaxEvents: p.MaxEvents,
		MaxProtected: p.MaxProtected, MaxTombstones: p.MaxTombstones, MaxStreams: p.MaxStreams,
		MaxLogBytes: p.MaxLogBytes, MaxJobLogBytes: p.MaxJobLogBytes, MaxInputBytes: p.MaxInputBytes,
		AbandonAfter: seconds(p.AbandonAfter), WorkerTTL: seconds(p.WorkerTTL), UploadTTL: seconds(p.UploadTTL),
		Interval: seconds(p.Interval), Streams: rules,
	}
}

func ttlSeconds(ttls *job.ByStatus[prune.TTL]) map[job.Status]Seconds {
	set := make(map[job.Status]Seconds, len(job.FinishedStatuses))
	for _, status := range job.FinishedStatuses {
		if span, finite := ttls[status].Span(); !finite {
			set[status] = ForeverSeconds
		} else if span > 0 {
			set[status] = seconds(span)
		}
	}
	return set
}
