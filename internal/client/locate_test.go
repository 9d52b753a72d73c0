package client_test

import (
	"os"
	"path/filepath"
	"testing"

	"jobsd/internal/client"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/socket"
)

type daemonState int

const (
	absent daemonState = iota
	stopped
	running
)

func (state daemonState) at(t *testing.T, dir string) client.Place {
	place := client.PlaceOf(dir)
	if state >= stopped {
		storetest.Must(t, os.MkdirAll(dir, 0o700))
		storetest.Must(t, os.WriteFile(filepath.Join(dir, "ledger.json"), nil, 0o600))
	}
	if state == running {
		listener, err := socket.Listen(t.Context(), place.Socket, 0o600)
		storetest.Must(t, err)
		t.Cleanup(func() { storetest.Must(t, listener.Close()) })
	}
	return place
}

func TestLocatePrefersTheUsersOwnDaemon(t *testing.T) {
	for states, wantOwn := range map[[2]daemonState]bool{
		{absent, absent}: true, {stopped, absent}: true, {running, running}: true, {stopped, stopped}: true,
		{absent, stopped}: false, {absent, running}: false, {stopped, running}: false,
	} {
		home := t.TempDir()
		t.Setenv("XDG_STATE_HOME", home)
		own, system := states[0].at(t, filepath.Join(home, "jobsd")), states[1].at(t, filepath.Join(home, "system"))
		if got, err := client.Locate(t.Context(), "", system); err != nil || (got == own) != wantOwn {
			t.Errorf("with own and system in states %v: %s, %v", states, got.Dir, err)
		}
		if got, _ := client.Locate(t.Context(), "given", system); got.Dir != "given" {
			t.Errorf("a given directory became %s", got.Dir)
		}
	}
}
