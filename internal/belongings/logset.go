package belongings

import (
	"sync"
	"sync/atomic"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
)

// localLog is a log that has a file or is in use.
type localLog struct {
	// mu is held over each change to the file, and over the commit of the job.Log that goes with it.
	mu   sync.Mutex
	file *joblog.File
	// version counts appends, so that an upload can tell whether it is still the whole log.
	version uint64

	// The set's mutex guards these.
	users   int
	counted int64
}

// logSet is the local logs, with running totals. A log's lock is taken before the set's.
type logSet struct {
	fs disk.FS
	// stale says that the directory may hold files that the set does not know of, or that should be gone.
	stale atomic.Bool

	mu    sync.Mutex
	logs  map[joblog.Key]*localLog
	bytes int64
	files int
	// Each file that the archive lacks is in one of these: due once its job is seen finished.
	waiting, due map[joblog.Key]struct{}
	followers    map[signal]job.ID
}

func newLogSet(fsys disk.FS) *logSet {
	return &logSet{
		fs: fsys, logs: make(map[joblog.Key]*localLog), followers: make(map[signal]job.ID),
		waiting: make(map[joblog.Key]struct{}), due: make(map[joblog.Key]struct{}),
	}
}

func keyOf(r *job.Record) joblog.Key { return joblog.Key{ID: r.ID, Name: r.Log.Name} }

// ownerOf returns the retained job whose log has a key, or nil.
func ownerOf(view *jobstore.View, key joblog.Key) *job.Record {
	if r := view.Job(key.ID); r != nil && r.Log.Name == key.Name {
		return r
	}
	return nil
}

// hold returns a log, which stays the one for its key until it is released.
func (s *logSet) hold(key joblog.Key) *localLog {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[key]
	if log == nil {
		log = &localLog{file: joblog.NewFile(s.fs, key)}
		s.logs[key] = log
	}
	log.users++
	return log
}

func (s *logSet) release(log *localLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log.users--; log.users == 0 && log.counted == 0 {
		delete(s.logs, log.file.Key())
	}
}

// lock returns a log for the caller alone.
func (s *logSet) lock(key joblog.Key) *localLog {
	log := s.hold(key)
	log.mu.Lock()
	return log
}

// unlock ends lock, and brings the totals up to date.
func (s *logSet) unlock(log *localLog) {
	size := log.file.Size()
	s.mu.Lock()
	s.bytes += size - log.counted
	s.files += int(min(size, 1) - min(log.counted, 1))
	if log.counted = size; size == 0 {
		delete(s.waiting, log.file.Key())
		delete(s.due, log.file.Key())
	}
	s.mu.Unlock()
	log.mu.Unlock()
	s.release(log)
}

func (s *logSet) totals() (bytes int64, files, due int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes, s.files, len(s.due)
}

// sizes returns the size of each file.
func (s *logSet) sizes() map[joblog.Key]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	sizes := make(map[joblog.Key]int64, s.files)
	for key, log := range s.logs {
		if log.counted > 0 {
			sizes[key] = log.counted
		}
	}
	return sizes
}

func (s *logSet) has(key joblog.Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logs[key] != nil
}

// track files a locked log by what its job, which may be gone, says of it.
func (s *logSet) track(key joblog.Key, r *job.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, key)
	delete(s.due, key)
	switch {
	case r == nil || r.Log.Archived || r.Log.Evicted:
	case r.Status.Active():
		s.waiting[key] = struct{}{}
	default:
		s.due[key] = struct{}{}
	}
}

// promote makes the logs of jobs that have finished due, and returns how many are.
func (s *logSet) promote(view *jobstore.View) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.waiting {
		if r := view.Job(key.ID); r != nil && r.Status.Finished() {
			delete(s.waiting, key)
			s.due[key] = struct{}{}
		}
	}
	return len(s.due)
}

// someDue returns up to limit due logs. They are a random choice, so one that always fails holds up no other.
func (s *logSet) someDue(limit int) (keys []joblog.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.due {
		if keys = append(keys, key); len(keys) == limit {
			break
		}
	}
	return keys
}

// follow returns a signal for appends to a job's log, or false when there are MaxFollowers already.
func (s *logSet) follow(id job.ID) (appended signal, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.followers) >= MaxFollowers {
		return nil, false
	}
	appended = newSignal()
	s.followers[appended] = id
	return appended, true
}

func (s *logSet) unfollow(appended signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.followers, appended)
}

func (s *logSet) wakeFollowers(id job.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for appended, followed := range s.followers {
		if followed == id {
			appended.send()
		}
	}
}
