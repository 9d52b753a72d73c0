package prune

import (
	"cmp"
	"iter"
	"slices"

	"jobsd/internal/job"
)

const (
	// SweepBatch is how many logs or input files one step of a sweep deletes.
	SweepBatch = 1000
	// MaxPendingDeletions bounds the archive copies that wait to be deleted.
	MaxPendingDeletions = 100_000
	// MinCutLogBytes is the size at which cutting a log gains nothing: it is little more than its marker.
	MinCutLogBytes = 256

	// noisyLogs stands in for noisyJobs, since far fewer logs than jobs can fill a cap.
	noisyLogs = 10
	// One log in spareLogs goes early, so that the next appends find room without another look at all logs.
	spareLogs = 100
)

// JobLogLimit is the most that one log may take. One that was larger than
// max_log_bytes would push out every other log, and then itself.
func (p *Policy) JobLogLimit() int64 { return min(p.MaxJobLogBytes, p.MaxLogBytes) }

// LocalLog is a retained job's log on the local disk.
type LocalLog struct {
	Job   *job.Record
	Bytes int64
}

// LogCut shortens an active job's log to at most Bytes.
type LogCut struct {
	ID    job.ID
	Bytes int64
}

// EvictLogs decides how logs come within max_log_bytes: archived logs go first,
// then finished jobs' in the order of eviction, and then active jobs' are cut.
func (s *Standing) EvictLogs(logs []LocalLog) (evict []job.ID, cuts []LogCut) {
	excess := -s.Policy.MaxLogBytes
	var archived, finished, active []LocalLog
	for _, log := range logs {
		excess += log.Bytes
		switch {
		case log.Job.Status.Active():
			active = append(active, log)
		case log.Job.Log.Archived:
			archived = append(archived, log)
		default:
			finished = append(finished, log)
		}
	}
	if excess <= 0 {
		return nil, nil
	}
	spare := len(logs) / spareLogs
	for _, group := range [...][]LocalLog{archived, finished} {
		for log := range s.inEvictionOrder(group) {
			if excess <= 0 {
				if spare--; spare < 0 || s.Verdict(log.Job).Reason != WithinTTL && !log.Job.Log.Archived {
					break
				}
			}
			evict, excess = append(evict, log.Job.ID), excess-log.Bytes
		}
		if excess <= 0 {
			return evict, nil
		}
	}
	return evict, cutLongest(active, excess)
}

// streamLogs is one stream's ageing logs, in the order of eviction.
type streamLogs struct {
	logs  []LocalLog
	bytes int64
}

// inEvictionOrder yields finished jobs' logs as the caps would evict the jobs,
// with a stream's noise measured in log bytes.
func (s *Standing) inEvictionOrder(logs []LocalLog) iter.Seq[LocalLog] {
	return func(yield func(LocalLog) bool) {
		slices.SortFunc(logs, func(a, b LocalLog) int { return s.CompareEviction(a.Job, b.Job) })
		noisy, taken := s.noisyStreams(logs), make(map[job.ID]bool)
		for len(noisy) > 0 {
			noisiest := slices.MaxFunc(noisy, func(a, b *streamLogs) int {
				return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(b.logs[0].Job.Stream, a.logs[0].Job.Stream))
			})
			log := noisiest.logs[0]
			if !yield(log) {
				return
			}
			taken[log.Job.ID] = true
			noisiest.logs, noisiest.bytes = noisiest.logs[1:], noisiest.bytes-log.Bytes
			noisy = slices.DeleteFunc(noisy, s.quiet)
		}
		for _, log := range logs {
			if !taken[log.Job.ID] && !yield(log) {
				return
			}
		}
	}
}

func (s *Standing) noisyStreams(ordered []LocalLog) (streams []*streamLogs) {
	byName := make(map[string]*streamLogs)
	for _, log := range ordered {
		if s.Verdict(log.Job).Reason != WithinTTL {
			break
		}
		stream := byName[log.Job.Stream]
		if stream == nil {
			stream = new(streamLogs)
			byName[log.Job.Stream], streams = stream, append(streams, stream)
		}
		stream.logs, stream.bytes = append(stream.logs, log), stream.bytes+log.Bytes
	}
	return slices.DeleteFunc(streams, s.quiet)
}

func (s *Standing) quiet(stream *streamLogs) bool {
	return len(stream.logs) <= noisyLogs || stream.bytes*noisyShare <= s.Policy.MaxLogBytes
}

// cutLongest frees excess bytes by halving the length that any log may have,
// so that the talkative jobs pay before the quiet ones.
func cutLongest(logs []LocalLog, excess int64) (cuts []LogCut) {
	slices.SortFunc(logs, func(a, b LocalLog) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Job.ID, b.Job.ID))
	})
	for allowed, freed := logs[0].Bytes, int64(0); freed < excess && allowed > MinCutLogBytes; {
		allowed, freed, cuts = max(allowed/2, MinCutLogBytes), 0, cuts[:0]
		for _, log := range logs {
			if log.Bytes <= allowed || freed >= excess {
				break
			}
			cuts, freed = append(cuts, LogCut{ID: log.Job.ID, Bytes: allowed}), freed+log.Bytes-allowed
		}
	}
	return cuts
}

// AbandonedDeletions returns the deletions to give up when pending of them wait,
// oldest first. Those of logs that never reached the archive go before any that did.
func AbandonedDeletions(queue iter.Seq2[job.ID, job.Log], pending int) (ids []job.ID) {
	for _, archived := range [...]bool{false, true} {
		for id, log := range queue {
			if pending-len(ids) <= MaxPendingDeletions {
				return ids
			}
			if log.Archived == archived {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
