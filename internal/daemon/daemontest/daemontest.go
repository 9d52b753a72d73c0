// Package daemontest runs a daemon for a test: on a real disk and real
// listeners, with a mock clock.
package daemontest

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/config"
	"jobsd/internal/daemon"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/socket"
)

// Daemon is a daemon under test. Nothing runs its loop: a test calls Tick.
type Daemon struct {
	*daemon.Daemon
	Clock *clock.Mock
	// Options are those of the next Restart.
	Options daemon.Options

	t testing.TB
}

// Start starts a daemon with a configuration in YAML. When the test ends, its store is checked.
func Start(t testing.TB, yaml string, change ...func(*daemon.Options)) *Daemon {
	t.Helper()
	settings, err := config.Parse([]byte(yaml))
	storetest.Must(t, err)
	settings.Listen = "127.0.0.1:0"
	d := &Daemon{t: t, Clock: clock.NewMock()}
	d.Clock.Set(storetest.Start)
	d.Options = daemon.Options{Dir: t.TempDir(), Config: settings, Clock: d.Clock, Log: slog.New(slog.DiscardHandler)}
	for _, c := range change {
		c(&d.Options)
	}
	d.Restart()
	t.Cleanup(d.Stop)
	return d
}

// Stop checks the store and stops the daemon, if it runs.
func (d *Daemon) Stop() {
	d.t.Helper()
	if running := d.Daemon; running != nil {
		d.Daemon = nil
		storetest.Must(d.t, errors.Join(running.Store.Check(), running.Close()))
	}
}

// Restart stops the daemon and starts it again.
func (d *Daemon) Restart() {
	d.t.Helper()
	d.Stop()
	started, err := daemon.Start(d.Options)
	storetest.Must(d.t, err)
	d.Daemon = started
}

// Token makes a token, and returns its name and its secret.
func (d *Daemon) Token(role auth.Role) (name, secret string) {
	d.t.Helper()
	name = rand.Text()
	secret, err := d.Gate.Tokens.Create(name, role, d.Clock.Now())
	storetest.Must(d.t, err)
	return name, secret
}

// Caller sends requests one way. It holds every reply of the API against the OpenAPI description.
type Caller struct {
	// Header is sent with each request; its Host is the request's.
	Header http.Header

	t    testing.TB
	base string
	http *http.Client
}

func (d *Daemon) caller(base string, transport *http.Transport) *Caller {
	transport.DisableKeepAlives = true
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Caller{t: d.t, base: base, Header: http.Header{}, http: &http.Client{Transport: transport, CheckRedirect: noRedirects}}
}

// Local calls on the directory's socket.
func (d *Daemon) Local() *Caller { return d.Socket(client.PlaceOf(d.Options.Dir).Socket) }

// Socket calls on any socket of the daemon.
func (d *Daemon) Socket(path string) *Caller {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return socket.Dial(ctx, path) }
	return d.caller("http://localhost", &http.Transport{DialContext: dial})
}

// TCP calls over TCP, with a token's secret unless it is empty.
func (d *Daemon) TCP(secret string) *Caller {
	c := d.caller(d.Gate.Site().Own.String(), &http.Transport{})
	if secret != "" {
		c.Header.Set("Authorization", "Bearer "+secret)
	}
	return c
}

// As calls over TCP with a new token.
func (d *Daemon) As(role auth.Role) *Caller {
	_, secret := d.Token(role)
	return d.TCP(secret)
}

// Call sends a request such as "POST /api/v1/jobs", with the body's parts on a line each.
func (c *Caller) Call(request string, body ...string) Reply {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(context.WithoutCancel(c.t.Context()), method, c.base+path, strings.NewReader(strings.Join(body, "\n")))
	storetest.Must(c.t, err)
	r.Header, r.Host = c.Header.Clone(), c.Header.Get("Host")
	response, err := c.http.Do(r)
	storetest.Must(c.t, err)
	text, err := io.ReadAll(response.Body)
	storetest.Must(c.t, errors.Join(err, response.Body.Close()))
	reply := Reply{Status: response.StatusCode, Header: response.Header, Body: string(text), t: c.t, request: request}
	if err := conforms(r, reply); err != nil {
		c.t.Errorf("%s: the reply does not fit openapi.yaml: %v", request, err)
	}
	return reply
}
