package belongings

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"jobsd/internal/inputs"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// Errors of input files.
var (
	ErrInputNotFound = errors.New("no such input file: it was never uploaded, or no job used it any more")
	ErrUploadURL     = errors.New("this upload URL is unknown, used or expired: ask for a new one")
)

// intake is the input files' blobs, and the uploads under way.
type intake struct {
	blobs inputs.Blobs
	// stale says that there may be blobs without an entry, or temporary files without an upload.
	stale atomic.Bool
	// blobsMu is held from a change to a blob until its entry agrees. It is taken before mu.
	blobsMu sync.Mutex

	mu sync.Mutex
	// reserved is the room that uploads under way have taken.
	reserved int64
	// inUse has their temporary names, and the hashes of their upload URLs.
	inUse map[string]bool
}

// claim reports whether name was free, and keeps it until unclaim.
func (in *intake) claim(name string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	free := !in.inUse[name]
	in.inUse[name] = true
	return free
}

func (in *intake) unclaim(name string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.inUse, name)
}

func (in *intake) claimed(name string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.inUse[name]
}

// OpenInput returns an input file's content and its entry.
func (k *Keeper) OpenInput(id string) (io.ReadCloser, history.Input, error) {
	input, known := k.store.View().Input(id)
	if !known || input.Marked {
		return nil, input, ErrInputNotFound
	}
	blob, err := k.uploads.blobs.Open(id)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrInputNotFound
	}
	return blob, input, err
}

// NewUploadURL returns the secret of a URL that takes one upload. Only its hash is stored.
func (k *Keeper) NewUploadURL() (secret string, expiresAt time.Time, err error) {
	secret = rand.Text()
	url, err := k.store.PutUploadURL(hashOf(secret))
	return secret, url.ExpiresAt.Time(), err
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// PutInputOnce is PutInput for the holder of an upload URL's secret. Only an upload that succeeds uses it up.
func (k *Keeper) PutInputOnce(secret string, upload Upload) (history.Input, error) {
	hash := hashOf(secret)
	if !k.uploads.claim(hash) {
		return history.Input{}, ErrUploadURL
	}
	defer k.uploads.unclaim(hash)
	url, known := k.store.View().UploadURL(hash)
	if !known || prune.UploadURLExpired(url.ExpiresAt, job.InstantOf(k.store.Now())) {
		return history.Input{}, ErrUploadURL
	}
	return k.putInput(upload, hash)
}

// sweepInputs marks the files that are spent, deletes their blobs, and then their entries.
func (k *Keeper) sweepInputs() {
	k.uploads.blobsMu.Lock()
	defer k.uploads.blobsMu.Unlock()
	marked, err := k.store.MarkSpentInputs()
	gone, failure := k.uploads.blobs.Remove(marked)
	if len(gone) > 0 {
		err = k.store.DropInputs(gone)
	}
	k.problems.note(sweeping, cmp.Or(failure, err))
}

// removeOrphanBlobs deletes what a crash or a failure left of uploads. It waits
// for a healthy store: until then, a commit that failed may yet turn out durable.
func (k *Keeper) removeOrphanBlobs() {
	in := &k.uploads
	in.blobsMu.Lock()
	defer in.blobsMu.Unlock()
	if k.store.Health() != nil || !in.stale.Swap(false) {
		return
	}
	view := k.store.View()
	names, err := in.blobs.List()
	_, failure := in.blobs.Remove(slices.DeleteFunc(names, func(name string) bool {
		_, known := view.Input(name)
		return known || in.claimed(name)
	}))
	if err = cmp.Or(err, failure); err != nil {
		in.stale.Store(true)
	}
	k.problems.note(clearing, err)
}
