package observe

import (
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
)

// Observation is the state of retention as a whole.
type Observation struct {
	At           time.Time      `json:"at"`
	Policy       Policy         `json:"policy"`
	Retained     Retained       `json:"retained"`
	Removed      Removed        `json:"removed"`
	LastPass     *jobstore.Pass `json:"last_pass"`
	NextExpiryAt *time.Time     `json:"next_expiry_at"`
	Caps         []Cap          `json:"caps"`
	Archive      *Archive       `json:"archive"`
	// PendingDeletions counts the logs of removed jobs that are still to be deleted.
	PendingDeletions int       `json:"pending_deletions"`
	Warnings         []Warning `json:"warnings"`
}

// Retained counts the jobs that are kept.
type Retained struct {
	Total    int                  `json:"total"`
	ByStatus map[job.Status]int   `json:"by_status"`
	ByReason map[prune.Reason]int `json:"by_reason"`
	Bytes    int64                `json:"bytes"`
	OldestAt *time.Time           `json:"oldest_at"`
	OldestID job.ID               `json:"oldest_id,omitzero"`
}

// Removed counts the jobs that the directory ever removed.
type Removed struct {
	Total         int                  `json:"total"`
	ByReason      map[prune.Reason]int `json:"by_reason"`
	ByStatus      map[job.Status]int   `json:"by_status"`
	EventsDropped int64                `json:"events_dropped"`
}

// Cap is how much of one limit is in use.
type Cap struct {
	// Name is the limit's key under retention.
	Name  string `json:"name"`
	Used  int64  `json:"used"`
	Limit int64  `json:"limit"`
	// Exempt is the part of Used that age never frees. Only max_jobs and max_bytes have one.
	Exempt int64 `json:"exempt,omitzero"`
}

// Archive is the state of the log archive.
type Archive struct {
	Kind           string `json:"kind"`
	PendingUploads int    `json:"pending_uploads"`
}

// Observation costs the same however many jobs there are.
func (s *Scene) Observation() Observation {
	o := Observation{
		At: s.Now, Policy: policyOf(s.Policy), Retained: s.retained(), Removed: s.removed(),
		NextExpiryAt: optional(s.NextExpiry), Caps: s.Caps(), PendingDeletions: s.DeletionCount(), Warnings: s.Warnings(),
	}
	if s.LastPass.At != 0 {
		o.LastPass = &s.LastPass
	}
	if s.Logs.Archive != "" {
		o.Archive = &Archive{Kind: s.Logs.Archive, PendingUploads: s.Logs.PendingUploads}
	}
	return o
}

func (s *Scene) retained() Retained {
	r := Retained{
		Total: s.JobCount(), Bytes: s.Bytes, ByStatus: counts(s.Retained, job.Statuses),
		ByReason: make(map[prune.Reason]int, len(prune.KeepReasons)),
	}
	for _, reason := range prune.KeepReasons {
		r.ByReason[reason] = s.Kept(reason).Jobs
	}
	r.ByReason[prune.Active] = s.ActiveCount()
	if oldest := s.Oldest(); oldest != nil {
		r.OldestAt, r.OldestID = optional(oldest.Finished), oldest.ID
	}
	return r
}

func (s *Scene) removed() Removed {
	r := Removed{
		ByReason: make(map[prune.Reason]int, len(prune.RemovalReasons)), EventsDropped: s.Totals.EventsDropped,
		ByStatus: make(map[job.Status]int, len(job.FinishedStatuses)),
	}
	for _, reason := range prune.RemovalReasons {
		for _, status := range job.FinishedStatuses {
			n := s.Totals.For(reason).Count[status]
			r.Total += n
			r.ByReason[reason] += n
			r.ByStatus[status] += n
		}
	}
	return r
}

// Caps lists the use of each limit on what is stored.
func (s *Scene) Caps() []Cap {
	p, finished, exempt := s.Policy, s.Finished(), s.Exempt()
	return []Cap{
		{Name: "max_jobs", Used: int64(finished.Jobs), Limit: int64(p.MaxJobs), Exempt: int64(exempt.Jobs)},
		{Name: "max_bytes", Used: finished.Bytes, Limit: p.MaxBytes, Exempt: exempt.Bytes},
		{Name: "max_active", Used: int64(s.ActiveCount()), Limit: int64(p.MaxActive)},
		{Name: "max_protected", Used: int64(s.Protected()), Limit: int64(p.MaxProtected)},
		{Name: "max_streams", Used: int64(s.StreamCount()), Limit: int64(p.MaxStreams)},
		{Name: "max_log_bytes", Used: s.Logs.LogBytes, Limit: p.MaxLogBytes},
		{Name: "max_input_bytes", Used: s.InputBytes, Limit: p.MaxInputBytes},
	}
}

func counts(by job.ByStatus[int], statuses []job.Status) map[job.Status]int {
	m := make(map[job.Status]int, len(statuses))
	for _, status := range statuses {
		m[status] = by[status]
	}
	return m
}
