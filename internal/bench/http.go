package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/observe"
)

// connection is a lean HTTP client, which leaves the CPUs to the server.
type connection struct {
	net.Conn
	in    *bufio.Reader
	token string
}

// newConnection returns one that lasts until its server stops.
func newConnection(network, address, token string) *connection {
	conn := must(net.Dial(network, address))
	return &connection{Conn: conn, in: bufio.NewReader(conn), token: token}
}

func (c *connection) send(method, path string, body []byte) []byte {
	must(fmt.Fprintf(c, "%s /api/v1%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", method, path, c.token, len(body), body))
	response := must(http.ReadResponse(c.in, nil))
	reply := must(io.ReadAll(response.Body))
	require(response.StatusCode < http.StatusMultipleChoices, string(reply))
	return reply
}

func (c *connection) create(r job.Report) job.ID {
	var receipt observe.Receipt
	check(json.Unmarshal(c.send(http.MethodPost, "/jobs", must(json.Marshal(&r))), &receipt))
	return receipt.ID
}

func (c *connection) addEvent(id job.ID, e job.Event) {
	c.send(http.MethodPost, "/jobs/"+id.String()+"/events", must(json.Marshal(&e)))
}

func (c *connection) finish(id job.ID, end job.Change) {
	c.send(http.MethodPatch, "/jobs/"+id.String(), must(json.Marshal(&end)))
}

func writeOverHTTP(address, token string) time.Duration {
	connections := make([]*connection, writers)
	for i := range connections {
		connections[i] = newConnection("tcp", address, token)
	}
	return together(writers, func(writer int) int { return live(connections[writer], writer) })
}

// sqliteRoutes are jobsd's routes for writing, without a token check.
func sqliteRoutes(s *sqliteHistory) http.Handler {
	router := chi.NewRouter()
	route := func(method, pattern string, write func(id job.ID, body []byte) job.ID) {
		router.MethodFunc(method, "/api/v1"+pattern, func(w http.ResponseWriter, r *http.Request) {
			id, _ := job.ParseID(chi.URLParam(r, "id")) // a create has none
			check(json.MarshalWrite(w, observe.Receipt{ID: write(id, must(io.ReadAll(r.Body))), Status: job.Running}))
		})
	}
	route(http.MethodPost, "/jobs", func(_ job.ID, body []byte) job.ID { return s.create(must(job.Decode[job.Report](body))) })
	route(http.MethodPost, "/jobs/{id}/events", func(id job.ID, body []byte) job.ID {
		s.addEvent(id, must(job.Decode[job.Event](body)))
		return id
	})
	route(http.MethodPatch, "/jobs/{id}", func(id job.ID, body []byte) job.ID {
		s.finish(id, must(job.Decode[job.Change](body)))
		return id
	})
	return router
}

func compareHTTP() {
	took := inTurns(func() time.Duration {
		d := startInProcess(newDir(), "", clock.New())
		defer d.close()
		return writeOverHTTP(d.Gate.Site().Own.Host, must(d.Gate.Tokens.Create("bench", auth.Report, time.Now())))
	}, func() time.Duration {
		s := newSQLiteHistory(false)
		defer s.close()
		server := httptest.NewServer(sqliteRoutes(s))
		defer server.Close()
		return writeOverHTTP(server.Listener.Addr().String(), "")
	})
	versus("durable writes over HTTP, 64 connections", "SQLite, a transaction per write, behind the same routes", took[0], took[1], 2.3, asRate)
}
