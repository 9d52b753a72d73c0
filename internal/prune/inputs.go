package prune

import (
	"time"

	"jobsd/internal/job"
)

const (
	// MaxInputFiles bounds the input files, however small they are.
	MaxInputFiles = 100_000
	// MaxUploadURLs bounds the upload URLs that are neither used nor expired.
	MaxUploadURLs = 10_000

	uploadURLLife = time.Hour
)

// InputSpent reports whether the sweep deletes an input file that uses jobs link to.
func (p *Policy) InputSpent(uses int, uploadedAt job.Instant, at Moment) bool {
	return uses == 0 && !at.HoldAge && at.Now >= uploadedAt.Add(p.UploadTTL)
}

// UploadURLExpiry is when an upload URL that is issued now stops working.
func (p *Policy) UploadURLExpiry(now job.Instant) job.Instant {
	return now.Add(min(uploadURLLife, p.UploadTTL))
}

// UploadURLExpired reports whether an upload URL has stopped working. A clock
// in doubt does not extend it: it is a permission, and no history.
func UploadURLExpired(expiresAt, now job.Instant) bool { return now >= expiresAt }
