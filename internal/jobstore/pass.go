package jobstore

import (
	"slices"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// conclude ends a batch of commits: it runs the pass that the changes call for, and
// keeps tombstones and streams within their bounds.
func (d *draft) conclude() (removals []prune.Removal) {
	if d.trigger != "" {
		removals = d.index.Pass(d.at)
		d.remove(removals)
		d.lastPass, d.trigger = Pass{At: d.at.Now, Trigger: d.trigger, Removed: len(removals)}, ""
	}
	if keep := d.policy().MaxTombstones; max(d.TombstoneCounts()) > keep {
		d.record(history.Change{KeepTombstones: keep})
	}
	if surplus := d.policy().SurplusStreams(d.idleStreams, d.StreamCount()); surplus != nil {
		d.record(history.Change{DropStreams: surplus})
	}
	return removals
}

// start makes the changes of a daemon's start.
func (d *draft) start() {
	for _, r := range d.activeJobs() {
		if r.Lease() == 0 {
			d.put(r.Job().Interrupt(job.ByRestart, d.now()), job.Events{})
		}
	}
	d.adoptPolicy(OnLoad)
}

// adoptPolicy brings what is stored in line with a policy that is new to it.
func (d *draft) adoptPolicy(trigger Trigger) {
	if d.ConfigFile != d.settings.ConfigFile {
		d.record(history.Change{ConfigFile: &d.settings.ConfigFile})
	}
	var wordy []*job.Record
	for r := range d.Jobs() {
		if r.Events().Len() > d.policy().MaxEvents {
			wordy = append(wordy, r)
		}
	}
	for _, r := range wordy {
		d.put(r.Job(), job.Events{})
	}
	d.declareStreams()
	d.sweep(trigger)
}

// declareStreams makes known the streams that rules name, and drops those that only a former rule did.
func (d *draft) declareStreams() {
	declared := d.policy().Declared()
	for _, name := range declared {
		if d.Stream(name) == nil {
			d.record(history.Change{DeclareStream: &history.Sighting{Name: name, At: d.at.Now}})
		}
	}
	var undeclared []string
	for stream := range d.Streams("") {
		if stream.JobCount() == 0 && stream.Removed == (history.Removed{}) && !slices.Contains(declared, stream.Name) {
			undeclared = append(undeclared, stream.Name)
		}
	}
	d.dropStreams(undeclared...)
}

func (d *draft) dropStreams(names ...string) {
	for _, name := range names {
		d.idleStreams.Track(name, false, 0)
	}
	if len(names) > 0 {
		d.record(history.Change{DropStreams: names})
	}
}

// sweep asks for a pass, and removes the workers that are due.
func (d *draft) sweep(trigger Trigger) {
	d.trigger = trigger
	d.dropSpentWorkers(d.WorkerCount())
}

func (d *draft) activeJobs() []*job.Record {
	return slices.Collect(d.Matching(history.Filter{Statuses: job.ActiveStatuses}))
}

// Tick runs a pass, and removes set-aside files that are due.
func (s *Store) Tick() error {
	v, err := s.commit(func(d *draft) error {
		d.interruptAbandoned(s.watch.ListeningSince)
		d.sweep(OnTick)
		return nil
	})
	if err != nil {
		return err
	}
	if v.AgeHeld {
		return nil
	}
	return expireSetAside(s.files.fs, s.Now())
}

func (d *draft) interruptAbandoned(listeningSince job.Instant) {
	for _, r := range d.activeJobs() {
		if by, abandoned := d.policy().Abandoned(r, listeningSince, d.at.Now); abandoned {
			d.put(r.Job().Interrupt(by, d.now()), job.Events{})
		}
	}
}

// Reload puts new settings in force, and runs a pass. While the disk is
// failing they wait for the recovery, which they may be what makes room for.
func (s *Store) Reload(settings Settings) error {
	s.mu.Lock()
	s.settings = &settings
	s.mu.Unlock()
	_, err := s.commit(func(d *draft) error {
		d.follow(s.settings)
		d.adoptPolicy(OnReload)
		return nil
	})
	return err
}
