package belongings

import (
	"testing"

	"jobsd/internal/config"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// BenchmarkNewLog records a job with a short log on the real disk, beside 5,000 others.
func BenchmarkNewLog(b *testing.B) {
	const others = 5000
	for name, maxBytes := range map[string]int64{"with room": 1 << 30, "at the cap": others * 1000} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, config.Archive{}, storetest.WithFS(storetest.RealDir(b)), storetest.WithPolicy(func(p *prune.Policy) {
				p.MaxLogBytes, p.MaxJobs = maxBytes, 1_000_000
			}))
			for range others {
				r.add("a", job.Succeeded, kilobytes(1)...)
			}
			for b.Loop() {
				r.add("a", job.Succeeded, kilobytes(1)...)
			}
		})
	}
}
