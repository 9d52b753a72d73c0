package spool

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/redact"
)

// The bounds on one user's share of a spool.
const (
	MaxEntries = 10_000
	MaxBytes   = 128 << 20
	// Failures may use the last tenth of both. Logs and inputs may use only the first half of the bytes.
	failuresShare = 10
	maxExtraBytes = MaxBytes / 2
	maxLogBytes   = 8 << 20
	maxInputBytes = 16 << 20
)

// sharedMode lets the directory's group, which holds only the daemon, read an entry.
const sharedMode fs.FileMode = 0o640

// ErrFull says that the user's share of a spool is used up.
var ErrFull = errors.New("the spool is full")

// Put durably stores an entry whose report is clean, with as much of its log and
// inputs as there is room for. Log returns the masked output, cut to a number of bytes.
func (s Spool) Put(e Entry, masker *redact.Masker, log func(room int64) iter.Seq[Batch]) error {
	dir, err := s.open()
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	room, err := s.room(dir, e.Report.Status)
	if err != nil {
		return fmt.Errorf("%s: %w", s.place.Spool, err)
	}
	// A full disk may still have space for less.
	for _, room := range []int64{room, min(room, 64<<10), 0} {
		if err = s.write(dir, e.within(room, masker, log)); err == nil {
			break
		}
	}
	return err
}

// Withdraw removes the entry that Put stored for a report, if it is still there.
func (s Spool) Withdraw(report job.Report) {
	if dir, err := s.open(); err == nil {
		defer func() { _ = dir.Close() }()
		_ = dir.Remove(s.name(report)) // if it stays, delivering it changes nothing
	}
}

// name sorts by start, and differs between a run's start and its result.
func (s Spool) name(report job.Report) string {
	return fmt.Sprintf("%s-%s-%s%s", report.StartedAt.UTC().Format("20060102T150405.000000000"), report.Key, report.Status, s.suffix)
}

// room returns the bytes that one more entry may spend on log and inputs. It is
// half of what is left, so that logs get shorter long before there are none.
func (s Spool) room(dir *os.Root, status job.Status) (int64, error) {
	files, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return 0, err
	}
	var count, used int64
	for _, file := range files {
		if info, err := file.Info(); err == nil && s.mine(info) {
			count, used = count+1, used+info.Size()
		}
	}
	mostEntries, mostBytes := int64(MaxEntries), int64(MaxBytes-maxReportBytes)
	if !status.Diagnostic() {
		mostEntries, mostBytes = mostEntries-mostEntries/failuresShare, mostBytes-mostBytes/failuresShare
	}
	if count >= mostEntries || used >= mostBytes {
		return 0, ErrFull
	}
	return max(0, maxExtraBytes-used) / 2, nil
}

// within returns the entry with room bytes of log and inputs at most.
func (e Entry) within(room int64, masker *redact.Masker, log func(room int64) iter.Seq[Batch]) *Entry {
	fitted := Entry{Report: e.Report}
	fitted.Report.Progress = slices.Clip(e.Report.Progress)
	inputRoom := min(room/2, maxInputBytes)
	for _, input := range e.Inputs {
		input := &Input{Name: masker.Text(input.Name), Content: input.Content, Verify: input.Verify, refusal: input.refusal}
		err := cmp.Or(input.refusal, input.verify())
		if size := input.Content.Size(); err == nil && size <= inputRoom {
			fitted.Inputs, inputRoom, room = append(fitted.Inputs, input), inputRoom-size, room-size
			continue
		} else if err == nil {
			err = errors.New("the daemon was away, and the spool had no room for it")
		}
		fitted.Report.Progress = append(fitted.Report.Progress, NotAttached(input.Name, err))
	}
	if log != nil {
		fitted.Log = log(min(room, maxLogBytes))
	}
	return &fitted
}

func (s Spool) write(dir *os.Root, e *Entry) error {
	name, mode := s.name(e.Report), disk.FileMode
	if s.shared() && s.suffix == localSuffix {
		mode = sharedMode
	}
	// Not renameio: a leftover must have a name by which Drain can tell it from a stranger's file.
	temporary := name + temporarySuffix
	file, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	err = errors.Join(file.Chmod(mode), handOver(file, dir), e.encode(out), out.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, dir.Remove(temporary))
	}
	return syncDir(dir)
}
