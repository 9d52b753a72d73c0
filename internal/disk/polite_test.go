package disk

import (
	"errors"
	"syscall"
	"testing"
)

type unsyncable struct{ File }

func (unsyncable) WriteAt(b []byte, _ int64) (int, error) { return len(b), nil }
func (unsyncable) Sync() error                            { return syscall.EIO }

// A sync reports a failure only once, so one that paces must not swallow it.
func TestPoliteWriterSyncsOnlyWhileOthersWaitAndReportsAFailure(t *testing.T) {
	busy := false
	w := PoliteWriter(unsyncable{}, func() bool { return busy })
	if _, err := w.Write(make([]byte, pieceBytes)); err != nil {
		t.Errorf("with nobody waiting: %v", err)
	}
	busy = true
	if _, err := w.Write([]byte{0}); !errors.Is(err, syscall.EIO) {
		t.Errorf("with others waiting: %v", err)
	}
}
