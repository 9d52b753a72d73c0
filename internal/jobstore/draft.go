package jobstore

import (
	"slices"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// maxSpareBytes keeps one large commit from holding its memory for good.
const maxSpareBytes = 1 << 20

// jobKey is an idempotency key. Users of the shared socket each have their
// own, so that one cannot claim, or learn of, another's job.
type jobKey struct {
	stream, key string
	owner       job.Owner
}

// draft is the history with the commits that are not yet durable, and the
// indexes that only writers need. Every change to it is also noted for the journal.
type draft struct {
	*history.State
	settings                 *Settings
	index                    *prune.Index
	keys                     map[jobKey]job.ID
	idleStreams, idleWorkers *prune.IdleQueue

	// at is the clock's reading for the batch under way, and trigger says that it needs a pass.
	at       prune.Moment
	trigger  Trigger
	lastPass Pass

	payload []byte
	// logNews says that the coming view calls for work on logs.
	logNews     bool
	jobsChanged bool
}

func newDraft(state *history.State, settings *Settings) *draft {
	d := &draft{State: state, keys: make(map[jobKey]job.ID), idleWorkers: prune.NewIdleQueue()}
	for t := range state.Tombstones() {
		d.noteKey(jobKey{t.Stream, t.Key, t.Owner}, t.ID)
	}
	for r := range state.Jobs() {
		d.noteKey(jobKey{r.Stream, r.Key, r.Owner}, r.ID)
	}
	for worker := range state.Workers("") {
		d.trackWorker(worker.Name)
	}
	d.follow(settings)
	return d
}

// follow rebuilds the indexes that depend on the policy.
func (d *draft) follow(settings *Settings) {
	d.settings, d.logNews = settings, true
	d.index, d.idleStreams = prune.NewIndex(d.policy(), d.Jobs()), prune.NewIdleQueue()
	d.index.SortByStream()
	for stream := range d.Streams("") {
		d.trackStream(stream)
	}
}

func (d *draft) policy() *prune.Policy { return &d.settings.Policy }

func (d *draft) now() time.Time { return d.at.Now.Time() }

func (d *draft) view() *View {
	defer func() { d.logNews = false }()
	return &View{
		State: d.Copy(), Standing: d.index.Standing(), Masker: d.settings.Masker,
		LastPass: d.lastPass, AgeHeld: d.at.HoldAge, replaced: make(chan struct{}), logNews: d.logNews,
	}
}

// record applies a change and notes it for the journal.
func (d *draft) record(c history.Change) {
	var err error
	if d.payload, err = c.AppendLine(d.payload); err == nil {
		err = d.Apply(&c, d.dropKey)
	}
	if err != nil {
		panic("jobstore: a decided change cannot be made: " + err.Error())
	}
}

// put stores a job, with the event cap applied. Gained is the events that it did not have before.
func (d *draft) put(j job.Job, gained job.Events) *job.Record {
	r := job.NewRecord(j, d.policy().MaxEvents)
	d.payload, d.jobsChanged = history.AppendPut(d.payload, r, gained), true
	old := d.Put(r)
	if old == nil {
		d.noteKey(jobKey{r.Stream, r.Key, r.Owner}, r.ID)
		d.idleStreams.Track(r.Stream, false, 0)
	} else {
		d.index.Remove(old)
		if old.Worker != r.Worker {
			d.trackWorker(old.Worker)
		}
	}
	d.index.Add(r)
	d.logNews = d.logNews || r.Log != job.Log{} && (old == nil || old.Status != r.Status || old.Log != r.Log)
	if old == nil || old.Worker != r.Worker || old.Status != r.Status {
		d.trackWorker(r.Worker)
	}

	// A tick or a reload earlier in the batch stays the pass's trigger.
	if r.Status.Finished() && (d.trigger == "" || d.trigger == OnUpdate) {
		if d.trigger = OnUpdate; old == nil || old.Outcome() != r.Outcome() {
			d.trigger = OnCompletion
		}
	}
	return r
}

// remove takes jobs out of the history. They are already out of the index.
func (d *draft) remove(removals []prune.Removal) {
	var byCause []history.Removal
	streams := make(map[string]bool)
	for _, removal := range removals {
		i := slices.IndexFunc(byCause, func(group history.Removal) bool { return group.Cause == removal.Cause })
		if i < 0 {
			i, byCause = len(byCause), append(byCause, history.Removal{At: d.at.Now, Cause: removal.Cause})
		}
		d.logNews = d.logNews || removal.Job.Log != job.Log{}
		byCause[i].IDs, streams[removal.Job.Stream] = append(byCause[i].IDs, removal.Job.ID), true
	}
	for i := range byCause {
		d.record(history.Change{Remove: &byCause[i], KeepTombstones: d.policy().MaxTombstones})
		d.jobsChanged = true
	}
	for name := range streams {
		if stream := d.Stream(name); stream.JobCount() == 0 {
			d.trackStream(stream)
		}
	}
}

func (d *draft) noteKey(key jobKey, id job.ID) {
	if key.key != "" {
		d.keys[key] = id
	}
}

func (d *draft) dropKey(t *history.Tombstone) {
	if key := (jobKey{t.Stream, t.Key, t.Owner}); t.Key != "" && d.keys[key] == t.ID {
		delete(d.keys, key)
	}
}

func (d *draft) trackStream(stream *history.Stream) {
	idle := stream.JobCount() == 0 && !d.policy().Expects(stream.Name)
	d.idleStreams.Track(stream.Name, idle, max(stream.FirstSeen, stream.Outcomes.Last.At))
}

func (d *draft) trackWorker(name string) {
	if worker, known := d.Worker(name); known {
		d.idleWorkers.Track(name, worker.ActiveJobs == 0, worker.LastSeen)
	}
}
