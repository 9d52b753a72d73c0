package belongings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"jobsd/internal/inputs"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// Upload is an input file on its way in.
type Upload struct {
	Content io.Reader
	// Size is the length that the sender announced, or -1.
	Size int64
	// Name is optional. Only its last element is kept.
	Name string
}

// NoRoomError is an upload that the limits on input files refuse.
type NoRoomError struct{ Problem string }

func (e *NoRoomError) Error() string { return e.Problem }

// PutInput stores an input file durably, without holding it in memory. A file that is already there has its age renewed.
func (k *Keeper) PutInput(upload Upload) (history.Input, error) { return k.putInput(upload, "") }

func (k *Keeper) putInput(upload Upload, urlHash string) (history.Input, error) {
	name := upload.Name[strings.LastIndexAny(upload.Name, `/\`)+1:]
	if name != "" {
		if err := job.CheckName("name", name); err != nil {
			return history.Input{}, err
		}
	}
	if fault := k.store.Health(); fault != nil {
		return history.Input{}, fault
	}
	in := &arrival{keeper: k, announced: upload.Size, temporary: inputs.TemporaryName()}
	k.uploads.claim(in.temporary)
	defer in.end()

	hash := sha256.New()
	err := in.begin()
	if err == nil {
		_, err = io.CopyBuffer(io.MultiWriter(in, hash), upload.Content, make([]byte, 128<<10))
	}
	if err != nil {
		return history.Input{}, err
	}
	input := history.Input{ID: hex.EncodeToString(hash.Sum(nil)), Size: in.size, Name: k.store.View().Masker.Text(name)}
	return input, in.commit(input, urlHash)
}

// arrival writes one upload to its blob for as long as there is room. After
// that it only counts, for as long as the upload could be a file that is already
// here: the nightly upload of one large file must not be refused for its own size.
type arrival struct {
	keeper    *Keeper
	announced int64
	temporary string

	size, reserved int64
	// blob is nil once there is no room. Then the upload may have up to knownSize bytes.
	blob      *inputs.Pending
	knownSize int64
}

func (a *arrival) begin() (err error) {
	k := a.keeper
	if !a.reserve(max(a.announced, 0)) {
		return a.onlyCount()
	}
	if err = k.inputsDir.ensure(k.fs); err == nil {
		a.blob, err = k.uploads.blobs.Create(a.temporary)
	}
	return k.diskFault(err)
}

// reserve makes the upload's room at least size bytes, if that is free.
func (a *arrival) reserve(size int64) bool {
	in := &a.keeper.uploads
	in.mu.Lock()
	defer in.mu.Unlock()
	view, more := a.keeper.store.View(), size-a.reserved
	if more > view.Policy.MaxInputBytes-view.InputBytes-in.reserved {
		return false
	}
	in.reserved, a.reserved = in.reserved+more, size
	return true
}

func (a *arrival) Write(p []byte) (int, error) {
	a.size += int64(len(p))
	if a.blob != nil && a.size > a.reserved && !a.reserve(a.size) {
		if err := a.onlyCount(); err != nil {
			return 0, err
		}
	}
	if a.blob != nil {
		n, err := a.blob.Write(p)
		return n, a.keeper.diskFault(err)
	}
	if a.size > a.knownSize {
		return 0, a.noRoom()
	}
	return len(p), nil
}

func (a *arrival) onlyCount() error {
	a.giveUpRoom()
	a.knownSize = -1
	for input := range a.keeper.store.View().Inputs("") {
		if a.announced < 0 || a.announced == input.Size {
			a.knownSize = max(a.knownSize, input.Size)
		}
	}
	if a.knownSize < a.size {
		return a.noRoom()
	}
	return nil
}

func (a *arrival) noRoom() error {
	limit := prune.FormatSize(a.keeper.store.View().Policy.MaxInputBytes)
	return &NoRoomError{Problem: fmt.Sprintf("with this upload, input files would take more than %s (retention.max_input_bytes)", limit)}
}

func (a *arrival) commit(input history.Input, urlHash string) error {
	k := a.keeper
	if a.blob != nil {
		if err := a.blob.Sync(); err != nil {
			return k.diskFault(err)
		}
	}
	k.uploads.blobsMu.Lock()
	defer k.uploads.blobsMu.Unlock()
	view := k.store.View()
	old, known := view.Input(input.ID)
	var err error
	switch {
	case !known && view.InputCount() >= prune.MaxInputFiles:
		return &NoRoomError{Problem: fmt.Sprintf("at most %d input files are kept at once", prune.MaxInputFiles)}
	case a.blob != nil:
		err = k.diskFault(a.blob.Publish(input.ID))
	case !known || old.Marked || !k.uploads.blobs.Has(input.ID):
		return a.noRoom()
	}
	if err == nil {
		err = k.store.PutInput(input, urlHash)
	}
	if err != nil {
		k.uploads.stale.Store(true)
	}
	return err
}

func (a *arrival) giveUpRoom() {
	in := &a.keeper.uploads
	if a.blob != nil && a.blob.Discard() != nil {
		in.stale.Store(true)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.reserved -= a.reserved
	a.blob, a.reserved = nil, 0
}

func (a *arrival) end() {
	a.keeper.uploads.unclaim(a.temporary)
	a.giveUpRoom()
}
