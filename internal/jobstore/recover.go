package jobstore

import (
	"errors"

	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/prune"
)

// takeOver begins a start with what it found.
func (s *Store) takeOver(found *loaded) {
	if torn := found.end.Torn; torn != nil {
		s.log.Warn("dropping the journal's last commit, which a crash cut short", "file", torn.File, "byte", torn.Offset)
	}
	// A jobs.json that was just unpacked or copied here may not have reached the
	// disk. If it cannot be synced, the checkpoint writes another.
	if found.current && (s.files.unfinished != nil || s.files.syncJobs() == nil) {
		s.files.saved = s.View().State
	}
}

// establish is both the start and the recovery from a failed write. It takes
// the last acknowledged state, runs a pass, checkpoints the result, and only
// then accepts writes. Nothing else is trusted: a failed sync proves nothing
// when it is retried, and the page cache may hold bytes that the disk does not.
// The caller holds checkpointMu, or has not yet shared the store.
func (s *Store) establish() {
	s.drain()
	acknowledged := s.View()

	s.mu.Lock()
	if s.Health() != nil {
		s.draft = newDraft(acknowledged.Copy(), s.settings)
	}
	d := s.draft
	if d.at = s.moment(); s.started {
		d.adoptPolicy(OnTick)
	} else {
		d.start()
	}
	removals := d.conclude()
	d.payload = nil // the checkpoint carries these changes
	view := d.view()
	s.mu.Unlock()

	err := s.clearTheWay()
	if err == nil {
		err = s.save(view.State, s.files.saved == acknowledged.State && !d.jobsChanged)
	}
	if err == nil {
		s.publish(view)
		if !s.started || len(removals) > 0 {
			s.logPass(view, removals)
		}
		s.started = true
	}
	if err := errors.Join(err, s.files.takeReserve()); err != nil {
		_ = s.fail(err) // Health reports it
		return
	}
	s.resume(d)
}

// resume accepts writes again, unless a reload came too late for the draft: the next attempt follows it.
func (s *Store) resume(d *draft) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.settings == s.settings && s.fault.Swap(nil) != nil {
		// Heartbeats were refused meanwhile, so the silence was jobsd's own.
		s.watch.ListeningSince = s.moment().Now
		s.log.Info("the disk takes writes again")
	}
}

// clearTheWay does what must come before a checkpoint after a crash or a fault.
func (s *Store) clearTheWay() error {
	f := &s.files
	if err := errors.Join(f.releaseReserve(), f.removeLeftovers()); err != nil {
		return err
	}
	if f.adopted != nil {
		name, err := SetAside(f.fs, snapshot.JobsFile, f.adopted, s.Now())
		if err != nil {
			return err
		}
		f.adopted = nil
		s.log.Info("adopting a jobs.json that jobsd did not write", "jobs", s.View().JobCount(), "original", name)
	}
	return f.finish()
}

func (s *Store) logPass(v *View, removals []prune.Removal) {
	byReason := make(map[prune.Reason]int)
	for _, removal := range removals {
		byReason[removal.Reason]++
	}
	s.log.Info("pruned", "trigger", v.LastPass.Trigger, "retained", v.JobCount(), "removed", len(removals),
		"expired", byReason[prune.Expired], "max_jobs", byReason[prune.OverJobs], "max_bytes", byReason[prune.OverBytes])
}
