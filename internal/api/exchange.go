package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/observe"
)

// MaxBodyBytes limits one report. It is far above what is kept of one, so that a wordy failure is cut, not refused.
const MaxBodyBytes = 16 << 20

// readBody returns a request's body, whatever its Content-Type says.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	// A large buffer grows only as bytes arrive, not on the word of a header.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, clientBody{r.Body}, limit))
	return body.Bytes(), err
}

// clientBody tells the client's failure to send a body from jobsd's own failures.
type clientBody struct{ io.ReadCloser }

func (b clientBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, observe.NewProblem(http.StatusRequestTimeout, "request_timeout", "the body did not arrive in time")
	default:
		return n, job.Invalid("", "the body ended early, or its transfer encoding is broken")
	}
}

// readJSON decodes a request's body strictly. No body is the same as an empty object.
func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	body, err := readBody(w, r, MaxBodyBytes)
	if err != nil {
		return value, err
	}
	if body, err = snapshot.Text(body); err != nil || len(bytes.TrimSpace(body)) == 0 {
		return value, err
	}
	return job.Decode[T](body)
}

// pathValue returns a part of the path. The router leaves it escaped only when the path needed escaping.
func pathValue(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}

// jobID returns the id in the path. One that is malformed was never issued.
func jobID(r *http.Request) (job.ID, error) {
	id, err := job.ParseID(pathValue(r, "id"))
	if err != nil {
		return 0, observe.NewProblem(http.StatusNotFound, "job_not_found", err.Error())
	}
	return id, nil
}

const maxPooledReply = 256 << 10

var (
	replyBuffers = sync.Pool{New: func() any { return new([]byte) }}
	jsonType     = []string{"application/json"}
)

// replyWith sends the JSON that build appends.
func replyWith(w http.ResponseWriter, status int, build func([]byte) []byte) error {
	buffer, _ := replyBuffers.Get().(*[]byte)
	body := append(build((*buffer)[:0]), '\n')
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = jsonType, []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left needs no answer
	if cap(body) <= maxPooledReply {
		*buffer = body
		replyBuffers.Put(buffer)
	}
	return nil
}

// reply sends a value as JSON.
func reply[T any](w http.ResponseWriter, status int, value T) error {
	body, err := json.Marshal(&value, json.Deterministic(true))
	if err != nil {
		return err
	}
	return replyWith(w, status, func(b []byte) []byte { return append(b, body...) })
}
