package belongings

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"jobsd/internal/config"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

func fileOf(content string) Upload {
	return Upload{Content: strings.NewReader(content), Size: int64(len(content))}
}

func (r *rig) upload(content string) string {
	r.t.Helper()
	input, err := r.PutInput(fileOf(content))
	must(r.t, err)
	return input.ID
}

func (r *rig) attach(input string, status job.Status) error {
	_, err := r.jobs.Create(job.Report{Stream: "a", Inputs: []string{input}, Change: job.Change{Status: status}}, 0)
	return err
}

// has reports whether the input file with some content can be read.
func (r *rig) has(content string) bool {
	r.t.Helper()
	blob, _, err := r.OpenInput(hashOf(content))
	if errors.Is(err, ErrInputNotFound) {
		return false
	}
	must(r.t, err)
	defer func() { _ = blob.Close() }()
	got, err := io.ReadAll(blob)
	must(r.t, err)
	equal(r.t, "content", string(got), content)
	return true
}

func TestASharedFileOutlivesTheFirstJobWithNoConfiguration(t *testing.T) {
	r := newRig(t, config.Archive{})
	id := r.upload("shared")
	must(t, errors.Join(r.attach(id, job.Succeeded), r.attach(id, job.Cancelled)))
	r.pass(4 * day)
	equal(t, "jobs", r.store.View().JobCount(), 1)
	equal(t, "kept for the second job", r.has("shared"), true)
	r.pass(4 * day)
	equal(t, "entries and blobs", r.store.View().InputCount()+len(r.files("inputs")), 0)
}

func TestUploadingAgainRenewsTheAge(t *testing.T) {
	r := newRig(t, config.Archive{})
	r.upload("renewed")
	r.upload("left")
	r.pass(day - time.Second)
	equal(t, "a second early", r.has("left"), true)
	r.upload("renewed")
	r.pass(time.Second)
	equal(t, "kept", []bool{r.has("renewed"), r.has("left")}, []bool{true, false})
}

func TestAJumpOfTheClockCostsNoFile(t *testing.T) {
	r := newRig(t, config.Archive{})
	r.upload("kept")
	r.jobs.StepClock(30 * day)
	r.Tick()
	equal(t, "kept", r.has("kept"), true)
}

func TestAMarkedFileIsRefusedByNameAndItsDeletionRetried(t *testing.T) {
	r := newRig(t, config.Archive{})
	stuck := r.upload("stuck")
	r.upload("wanted again")
	r.fail(disktest.Remove, "inputs", syscall.EIO)
	r.pass(day)
	r.wantProblem("input files cannot be deleted: input/output error")
	if refusal, ok := errors.AsType[*jobstore.InputError](r.attach(stuck, job.Failed)); !ok || refusal.ID != stuck || !refusal.Marked {
		t.Errorf("attaching a marked file gives %v", refusal)
	}
	r.mend()
	must(t, r.attach(r.upload("wanted again"), job.Failed))
	r.pass(time.Minute)
	r.wantProblem("")
	equal(t, "blobs", r.files("inputs"), []string{"inputs/" + hashOf("wanted again")})
	equal(t, "entries", r.store.View().InputCount(), 1)
}

func TestACreateThatRacesTheSweepKeepsTheFileOrIsRefused(t *testing.T) {
	r := newRig(t, config.Archive{})
	for round := range 200 {
		content := strconv.Itoa(round)
		id := r.upload(content)
		r.jobs.Clock.Add(day)
		var racers sync.WaitGroup
		var err error
		steps := []func(){r.Tick, func() { err = r.attach(id, job.Failed) }}
		racers.Go(steps[round%2])
		racers.Go(steps[1-round%2])
		racers.Wait()
		if refusal, ok := errors.AsType[*jobstore.InputError](err); err != nil && (!ok || refusal.ID != id) {
			t.Fatal(err)
		}
		r.Tick()
		equal(t, "the file is kept", r.has(content), err == nil)
	}
}

func TestTheSweepTakesABatchEachTick(t *testing.T) {
	r := newRig(t, config.Archive{})
	for i := range prune.SweepBatch + 5 {
		r.upload(strconv.Itoa(i))
	}
	r.pass(day)
	equal(t, "after one tick", len(r.files("inputs")), 5)
	r.pass(time.Minute)
	equal(t, "after two", len(r.files("inputs")), 0)
}

func TestTheLimitOnInputBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Archive{}, storetest.WithPolicy(func(p *prune.Policy) { p.MaxInputBytes = 1000 }))
		refused := func(what string, upload Upload) {
			t.Helper()
			_, err := r.PutInput(upload)
			if _, ok := errors.AsType[*NoRoomError](err); !ok {
				t.Errorf("%s gives %v", what, err)
			}
		}
		unread := iotest.ErrReader(errors.New("the body was read"))
		large := strings.Repeat("a", 600)
		refused("a large size", Upload{Content: unread, Size: 1001})
		refused("a large body", Upload{Content: io.MultiReader(strings.NewReader(large), strings.NewReader(large), unread), Size: -1})

		body, sender := io.Pipe()
		var slow sync.WaitGroup
		slow.Go(func() {
			_, err := r.PutInput(Upload{Content: body, Size: 600})
			must(t, err)
		})
		synctest.Wait()
		refused("a second at once", Upload{Content: unread, Size: 600})
		r.pass(time.Minute)
		_, err := io.WriteString(sender, large)
		must(t, errors.Join(err, sender.Close()))
		slow.Wait()

		refused("another of the same size", fileOf(strings.Repeat("b", 600)))
		r.pass(day - time.Second)
		for _, size := range []int64{600, -1} {
			_, err = r.PutInput(Upload{Content: strings.NewReader(large), Size: size})
			must(t, err)
		}
		r.pass(time.Second)
		r.upload(large[:400])
		equal(t, "the renewed file is kept", r.has(large), true)
		equal(t, "files", len(r.files("inputs")), 2)
	})
}

func TestAnUploadURLTakesOneUpload(t *testing.T) {
	r := newRig(t, config.Archive{})
	secret, expiresAt, err := r.NewUploadURL()
	must(t, err)
	unused, _, err := r.NewUploadURL()
	must(t, err)
	equal(t, "expiry", expiresAt, storetest.Start.Add(time.Hour))
	refused := func(what, secret string) {
		t.Helper()
		if _, err := r.PutInputOnce(secret, fileOf(what)); !errors.Is(err, ErrUploadURL) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	if _, err := r.PutInputOnce(secret, Upload{Content: iotest.ErrReader(io.ErrUnexpectedEOF), Size: -1}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken upload gives %v", err)
	}
	meanwhile := readerFunc(func([]byte) (int, error) {
		refused("a second at once", secret)
		return 0, io.EOF
	})
	_, err = r.PutInputOnce(secret, Upload{Content: io.MultiReader(meanwhile, strings.NewReader("once")), Size: -1})
	must(t, err)
	r.crash()
	refused("a second upload", secret)
	equal(t, "blobs", r.files("inputs"), []string{"inputs/" + hashOf("once")})
	for name, content := range r.jobs.Disk().Files() {
		equal(t, name+" holds the secret", strings.Contains(string(content), unused), false)
	}
	r.jobs.Clock.Add(time.Hour)
	refused("an expired URL", unused)
	r.Tick()
	equal(t, "URLs", r.store.View().UploadURLCount(), 0)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
