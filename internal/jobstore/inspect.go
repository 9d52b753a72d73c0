package jobstore

import (
	"fmt"

	"jobsd/internal/job"
)

// Inspection is what a whole directory holds.
type Inspection struct {
	Jobs   int    `json:"jobs"`
	NextID job.ID `json:"next_id"`
	// Frames counts the journal's syncs since the last checkpoint.
	Frames int `json:"journal_frames"`
	// Torn says that the journal ends in a commit that is not whole: one cut short by a crash, or under way.
	Torn bool `json:"torn_commit"`
	// Foreign says that jobsd did not write jobs.json, and that the next start adopts it.
	Foreign bool `json:"foreign_snapshot"`
}

// Inspect reads and verifies a directory. It changes nothing and needs no lock, so a daemon may be running.
func Inspect(o Options) (Inspection, error) {
	found, err := loadLive(o.FS, o.Masker, o.Clock.Now().UTC())
	if err != nil {
		return Inspection{}, err
	}
	if err := found.state.Verify(); err != nil {
		return Inspection{}, fmt.Errorf("the files are whole, but the history in them contradicts itself: %w", err)
	}
	return Inspection{
		Jobs: found.state.JobCount(), NextID: found.state.LastID + 1,
		Frames: found.frames, Torn: found.end.Torn != nil, Foreign: found.files.adopted != nil,
	}, nil
}
