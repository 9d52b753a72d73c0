package observe

import (
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// Problem is an error as HTTP shows it (RFC 9457).
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Code is stable; Detail is for people.
	Code   string `json:"code"`
	Detail string `json:"detail"`

	// Field, Line and Input say where in the request the problem lies.
	Field string `json:"field,omitzero"`
	Line  int    `json:"line,omitzero"`
	Input string `json:"input,omitzero"`
	// Reason and Job describe a job that is no longer retained.
	Reason prune.Reason       `json:"reason,omitzero"`
	Job    *history.Tombstone `json:"job,omitzero"`
}

// NewProblem returns a problem with an HTTP status and a stable code.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// Write sends the problem as a reply.
func (p *Problem) Write(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Content-Type", "application/problem+json")
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="jobsd"`)
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		header.Set("Retry-After", "5")
	}
	w.WriteHeader(p.Status)
	body, _ := json.Marshal(p, jsontext.AllowInvalidUTF8(true)) // nothing else in it can fail to encode
	_, _ = w.Write(append(body, '\n'))                          // a client that has left needs no answer
}
