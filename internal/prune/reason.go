package prune

import "jobsd/internal/job"

// Reason says why a job is still there, or why it is gone.
type Reason string

// Why a job is retained. The first that applies is its reason.
const (
	Active        Reason = "active"
	Pinned        Reason = "pinned"
	LatestFailure Reason = "latest_failure"
	KeptForever   Reason = "forever"
	WithinTTL     Reason = "within_ttl"
)

// Why a job was removed.
const (
	Expired   Reason = "expired"
	OverJobs  Reason = "max_jobs"
	OverBytes Reason = "max_bytes"
	Forgotten Reason = "forgotten"
	// Unknown is the reason of a job that is older than the tombstones.
	Unknown Reason = "unknown"
)

// The reasons in the order in which they are shown.
var (
	KeepReasons    = []Reason{Active, Pinned, LatestFailure, KeptForever, WithinTTL}
	RemovalReasons = []Reason{Expired, OverJobs, OverBytes, Forgotten}
)

// Verdict is why a retained job is kept, and for how long.
type Verdict struct {
	Reason Reason `json:"reason"`
	// ExpiresAt is zero when age will not remove the job.
	ExpiresAt job.Instant `json:"expires_at,omitzero"`
}

// Cause is why a job was removed.
type Cause struct {
	Reason Reason `json:"reason"`
	// Limit is the TTL or the cap that applied, as a configuration file gives it.
	Limit string `json:"limit,omitzero"`
	// Rule is the match of the stream rule that set the TTL, if one did.
	Rule string `json:"rule,omitzero"`
}

// Removal is the decision to remove one job.
type Removal struct {
	Job *job.Record
	Cause
}
