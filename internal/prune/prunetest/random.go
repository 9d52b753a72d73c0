package prunetest

import (
	"math/rand/v2"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

// Streams are names that RandomPolicy's rules match in different ways.
var Streams = []string{"backup/db", "backup/files", "sync/a", "sync/b", "mail"}

// Pick returns one of the choices.
func Pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// RandomPolicy returns a policy whose limits a history of about size jobs meets.
// Its TTLs are whole hours, so that expiries often tie.
func RandomPolicy(dice *rand.Rand, size int) prune.Policy {
	ttl := func() prune.TTL {
		if dice.IntN(5) == 0 {
			return prune.Forever
		}
		return prune.After(time.Duration(1+dice.IntN(48)) * time.Hour)
	}
	p := prune.Default()
	for _, status := range job.FinishedStatuses {
		p.TTL[status] = ttl()
	}
	for range dice.IntN(4) {
		rule := prune.StreamRule{Match: Pick(dice, "backup/*", "*/b", "*", "mail", "s*c/*", "backup")}
		for range 2 {
			rule.TTL[Pick(dice, job.FinishedStatuses...)] = ttl()
		}
		p.Streams = append(p.Streams, rule)
	}
	p.MaxJobs = Pick(dice, p.MaxJobs, 1+dice.IntN(size))
	p.MaxBytes = Pick(dice, p.MaxBytes, int64(200+dice.IntN(200*size)))
	p.MaxProtected = Pick(dice, p.MaxProtected, 1+dice.IntN(len(Streams)))
	return p
}
