package daemon_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/daemon"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

// rawRequest sends a request's head alone on a new connection, which stays open, and returns the status: 0 for no reply.
func rawRequest(t *testing.T, d *daemontest.Daemon, head string) int {
	t.Helper()
	conn, err := net.Dial("tcp", d.Gate.Site().Own.Host)
	storetest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = fmt.Fprint(conn, head+"\r\nHost: localhost\r\n\r\n") // a refusal may come first
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	return response.StatusCode
}

func TestABodyPastItsLimitIsRefusedBeforeItIsSent(t *testing.T) {
	d := daemontest.Start(t, "")
	_, secret := d.Token(auth.Admin)
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s"}`).Want(201)
	for path, limit := range map[string]int64{
		"/jobs": api.MaxBodyBytes, "/jobs/job-000001/events": api.MaxBodyBytes, "/jobs/job-000001/log": api.MaxBodyBytes,
		"/jobs/batch": api.MaxBatchBytes, "/import": api.MaxImportBytes,
	} {
		head := fmt.Sprintf("POST /api/v1%s HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %d", path, secret, limit+1)
		if status := rawRequest(t, d, head); status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: status %d", path, status)
		}
	}
	if status := rawRequest(t, d, "GET /healthz HTTP/1.1\r\nX: "+strings.Repeat("x", 100<<10)); status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long header: status %d", status)
	}
}

func TestConnectionsPastTheLimitAreClosedAndTheSocketStaysOpen(t *testing.T) {
	d := daemontest.Start(t, "")
	for i := range daemon.MaxConnections + 1 {
		if answered := rawRequest(t, d, "GET /healthz HTTP/1.1") == http.StatusOK; answered != (i < daemon.MaxConnections) {
			t.Fatalf("connection %d is answered: %v", i+1, answered)
		}
	}
	d.Local().Call("GET /healthz").Want(200)
}

func TestABrokenBodyIsTheClientsFault(t *testing.T) {
	d := daemontest.Start(t, "")
	_, secret := d.Token(auth.Admin)
	for _, path := range []string{"/jobs", "/jobs/batch", "/jobs/job-000001/log", "/files"} {
		// What rawRequest adds after this head is no chunk.
		head := "POST /api/v1" + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + secret + "\r\nTransfer-Encoding: chunked\r\n\r\nzz"
		if status := rawRequest(t, d, head); status != http.StatusBadRequest {
			t.Errorf("%s: status %d", path, status)
		}
	}
}
