package jobstore

import (
	"errors"

	"jobsd/internal/disk"
)

// ReserveFile holds the space that the next checkpoint needs. Pruning frees
// space only by writing a smaller jobs.json, so without it a full disk would stay full.
const ReserveFile = "jobsd.reserve"

// headroom is the free space, beyond the reserve, below which the disk counts as full.
const headroom = 64 << 10

func (f *files) releaseReserve() error { return disk.RemoveIfPresent(f.fs, ReserveFile) }

// takeReserve fails when the disk could not take both more reports and the checkpoint that follows them.
func (f *files) takeReserve() error {
	file, err := f.fs.OpenWriter(ReserveFile)
	if err != nil {
		return err
	}
	// The journal grows to half the files' size between checkpoints.
	size := f.bytes + f.bytes/2 + headroom
	// In steps, because a file system may give nothing when it cannot give all.
	for _, step := range []int64{max(f.bytes, 1), size, size + headroom} {
		if err == nil {
			err = file.Allocate(step)
		}
	}
	if err == nil {
		err = file.Truncate(size)
	} else if errors.Is(err, errors.ErrUnsupported) {
		err = nil // this file system cannot promise space
	}
	return errors.Join(err, file.Close())
}
