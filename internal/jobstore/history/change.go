package history

import (
	"bytes"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
)

// Change is one decision, as one line of a journal frame. Live writes and
// replay go through the same Apply, so they cannot come out differently.
type Change struct {
	// Job is a job's new state, with only the events that it gained: its
	// events_dropped says how many of the earlier ones it lost.
	Job            *job.Job   `json:"job,omitzero"`
	Remove         *Removal   `json:"remove,omitzero"`
	KeepTombstones int        `json:"keep_tombstones,omitzero"`
	DeclareStream  *Sighting  `json:"declare_stream,omitzero"`
	DropStreams    []string   `json:"drop_streams,omitzero"`
	SeeWorker      *Sighting  `json:"see_worker,omitzero"`
	DropWorkers    []string   `json:"drop_workers,omitzero"`
	PutInput       *Input     `json:"put_input,omitzero"`
	DropInputs     []string   `json:"drop_inputs,omitzero"`
	PutUploadURL   *UploadURL `json:"put_upload_url,omitzero"`
	DropUploadURLs []string   `json:"drop_upload_urls,omitzero"`
	LogsDeleted    []job.ID   `json:"logs_deleted,omitzero"`
	ConfigFile     *string    `json:"config_file,omitzero"`
}

// AppendLine appends the change to a frame's payload.
func (c *Change) AppendLine(payload []byte) ([]byte, error) {
	out := bytes.NewBuffer(payload)
	err := json.MarshalWrite(out, c, jsontext.AllowInvalidUTF8(true))
	return append(out.Bytes(), '\n'), err
}

// AppendPut appends the change that puts r, which is already encoded. Gained
// is the events that the job it replaces did not have.
func AppendPut(payload []byte, r *job.Record, gained job.Events) []byte {
	payload = append(payload, `{"job":`...)
	return append(r.AppendWith(payload, gained.Newest(r.Events().Len(), math.MaxInt)), "}\n"...)
}

// Replay applies the changes of a frame's payload.
func (s *State) Replay(payload []byte) error {
	for line := range bytes.Lines(payload) {
		var change Change
		if err := json.Unmarshal(line, &change); err != nil {
			return err
		}
		if err := s.Apply(&change, func(*Tombstone) {}); err != nil {
			return err
		}
	}
	return nil
}

// Apply makes a change, and calls dropped with each tombstone that it drops.
func (s *State) Apply(c *Change, dropped func(*Tombstone)) error {
	switch {
	case c.Job != nil:
		s.Put(s.rejoin(*c.Job))
	case c.Remove != nil:
		if err := s.remove(c.Remove, c.KeepTombstones, dropped); err != nil {
			return err
		}
	case c.DeclareStream != nil:
		s.changeStream(c.DeclareStream.Name, c.DeclareStream.At)
	case c.SeeWorker != nil:
		s.seeWorker(*c.SeeWorker)
	case c.PutInput != nil:
		s.putInput(*c.PutInput)
	case c.PutUploadURL != nil:
		s.uploadURLs.Set(c.PutUploadURL.Hash, *c.PutUploadURL)
	case c.ConfigFile != nil:
		s.ConfigFile = *c.ConfigFile
	}
	if c.KeepTombstones > 0 {
		s.trimTombstones(c.KeepTombstones, dropped)
	}
	for _, name := range c.DropStreams {
		s.dropStream(name)
	}
	for _, name := range c.DropWorkers {
		s.workers.Delete(name)
	}
	for _, id := range c.DropInputs {
		s.dropInput(id)
	}
	for _, hash := range c.DropUploadURLs {
		s.uploadURLs.Delete(hash)
	}
	for _, id := range c.LogsDeleted {
		s.deletions.Delete(id)
	}
	return nil
}

// rejoin gives a job from the journal the earlier events that it still has.
func (s *State) rejoin(j job.Job) *job.Record {
	if old := s.Job(j.ID); old != nil {
		earlier := old.Events()
		kept := earlier.Len() - int(j.EventsDropped-old.EventsDropped)
		j.Progress = earlier.Newest(max(kept, 0), math.MaxInt).Followed(j.Progress)
	}
	return job.NewRecord(j, math.MaxInt)
}
