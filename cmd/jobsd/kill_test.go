package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/benbjohnson/clock"

	"jobsd/internal/client"
	"jobsd/internal/daemon"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/observe"
)

const (
	killWriters = 64
	killEvents  = 3
)

// promise is all that the daemon acknowledged of one job.
type promise struct {
	key      string
	events   int
	finished bool
}

// promises is what one daemon's writers were told.
type promises struct {
	mu   sync.Mutex
	jobs map[job.ID]promise
	// left counts down the acknowledgements until kill is called.
	left int
	kill func()
}

func (p *promises) note(id job.ID, one promise) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs[id] = one
	if p.left--; p.left == 0 {
		p.kill()
	}
}

// write reports jobs until the daemon is gone.
func (p *promises) write(t *testing.T, c *client.Client, name string) {
	send := func(method, path string, body io.Reader) (job.ID, bool) {
		receipt, err := client.Decode[observe.Receipt](c.Do(t.Context(), method, path, nil, body))
		if _, gone := errors.AsType[*client.UnreachableError](err); err != nil && !gone {
			t.Error(err)
		}
		return receipt.ID, err == nil
	}
	for n := 0; ; n++ {
		one := promise{key: fmt.Sprint(name, "-", n)}
		id, ok := send(http.MethodPost, "/jobs", client.JSON(job.Report{Stream: "s", Key: one.key}))
		for ; ok && one.events < killEvents; one.events++ {
			p.note(id, one)
			_, ok = send(http.MethodPost, jobPath(id)+"/events", client.JSON(job.Event{Message: one.key}))
		}
		if !ok {
			return
		}
		p.note(id, one)
		if _, one.finished = send(http.MethodPatch, jobPath(id), client.JSON(job.Change{Status: job.Succeeded})); !one.finished {
			return
		}
		p.note(id, one)
	}
}

// JOBSD_TEST_KILLS sets the number of rounds.
func TestKilledDaemonLosesNothing(t *testing.T) {
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("JOBSD_TEST_KILLS"), "20"))
	storetest.Must(t, err)
	home, dice := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	place, config := client.PlaceOf(filepath.Join(home, "state")), filepath.Join(home, "config.yaml")
	// The cap makes completions prune, and the tombstones outlast a round.
	storetest.Must(t, os.WriteFile(config, []byte("retention: {max_jobs: 300, max_tombstones: 2500}"), 0o600))

	var before *jobstore.View
	acknowledged := 0
	for round := range rounds {
		s, err := startServing(home, ownEnvironment(home), "--config", config)
		storetest.Must(t, err)
		p := &promises{jobs: map[job.ID]promise{}, left: 1 + dice.IntN(2000), kill: func() { _ = s.Process.Signal(syscall.SIGKILL) }}
		acknowledged += p.left
		var writers sync.WaitGroup
		for writer := range killWriters {
			writers.Go(func() { p.write(t, client.Socket(place.Socket), fmt.Sprint(round, "-", writer)) })
		}
		// A round is over before the daemon's own checkpoint is due. Each forget forces one, for the kill to land in.
		writers.Go(func() { forgetInALoop(t, client.Socket(place.Socket)) })
		writers.Wait()
		_ = s.end(syscall.SIGKILL)

		files, err := daemon.ReadFiles(place.Dir, "", clock.New())
		storetest.Must(t, err)
		storetest.Must(t, errors.Join(p.keptBy(files.Store.View(), before), files.Store.Check(), files.Close()))
		before = files.Store.View()
	}
	t.Logf("%d kills, after at least %d acknowledged writes", rounds, acknowledged)
}

func forgetInALoop(t *testing.T, c *client.Client) {
	for {
		created, err := client.Decode[observe.Receipt](c.Do(t.Context(), http.MethodPost, "/jobs", nil,
			client.JSON(job.Report{Stream: "forgotten", Change: job.Change{Status: job.Failed}})))
		if err != nil {
			return
		}
		if _, err = client.Decode[observe.Forgotten](c.Do(t.Context(), http.MethodDelete, jobPath(created.ID), nil, nil)); err != nil {
			return
		}
	}
}

// keptBy says which promise a view breaks. Before is the view after the previous kill, or nil.
func (p *promises) keptBy(v, before *jobstore.View) error {
	for id, want := range p.jobs {
		r, gone := v.Job(id), v.Tombstone(id)
		switch {
		case before != nil && id <= before.LastID:
			return fmt.Errorf("%s was issued twice", id)
		case gone != nil && gone.Key == want.key && gone.Status == job.Succeeded:
		case r == nil || r.Key != want.key || r.Events().Len() < want.events || want.finished && r.Status != job.Succeeded:
			return fmt.Errorf("%s was acknowledged as %+v, and is now %+v", id, want, r)
		}
	}
	for r := range v.Jobs() {
		if before != nil && r.ID <= before.LastID && before.Job(r.ID) == nil {
			return fmt.Errorf("%s came back", r.ID)
		}
	}
	return nil
}
