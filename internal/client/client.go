// Package client is the HTTP client that the commands use.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/observe"
	"jobsd/internal/socket"
)

const (
	apiPrefix = "/api/v1"
	// maxProblemBytes is how much of an error's body is read; a proxy's may be a whole page.
	maxProblemBytes = 64 << 10
)

// Client talks to one daemon. A refusal is an *observe.Problem, and a daemon
// that gives no answer an *UnreachableError. Deadlines are the caller's to set.
type Client struct {
	http        *http.Client
	base, token string
	// where names the daemon in errors.
	where string
}

// UnreachableError is a request that got no answer. It may still have been carried out.
type UnreachableError struct {
	Where string
	Err   error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach jobsd at %s: %v", e.Where, e.Err)
}
func (e *UnreachableError) Unwrap() error { return e.Err }

// Socket returns a client of the daemon on a Unix socket.
func Socket(path string) *Client {
	return dialing(path, func(ctx context.Context) (net.Conn, error) { return socket.Dial(ctx, path) })
}

func dialing(where string, dial func(context.Context) (net.Conn, error)) *Client {
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true,
	}
	return &Client{http: &http.Client{Transport: transport}, base: "http://localhost", where: where}
}

// Remote returns a client of the daemon at a URL.
func Remote(baseURL, token string) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("JOBSD_URL must be an http or https URL, such as http://127.0.0.1:7420")
	}
	// A redirect would turn a report into a GET, and lose it without an error.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		http: &http.Client{CheckRedirect: noRedirects},
		base: strings.TrimRight(baseURL, "/"), token: strings.TrimSpace(token), where: u.Redacted(),
	}, nil
}

// Close releases the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Do sends a request to a path under /api/v1. The caller closes the reply's body.
func (c *Client) Do(ctx context.Context, method, path string, query url.Values, body io.Reader) (*http.Response, error) {
	target := c.base + apiPrefix + path
	if len(query) > 0 {
		target += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, target, body)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, &UnreachableError{Where: c.where, Err: errors.Unwrap(err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	var problem observe.Problem
	if json.UnmarshalRead(io.LimitReader(response.Body, maxProblemBytes), &problem) != nil || problem.Code == "" {
		return nil, &UnreachableError{Where: c.where, Err: fmt.Errorf("something else answered, with %s", response.Status)}
	}
	return nil, &problem
}

// Decode reads and closes a reply that Do returned, or passes on its error.
func Decode[Reply any](response *http.Response, err error) (reply Reply, _ error) {
	if err != nil {
		return reply, err
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.UnmarshalRead(response.Body, &reply); err != nil {
		return reply, &UnreachableError{Where: response.Request.URL.Host, Err: fmt.Errorf("its reply cannot be read: %w", err)}
	}
	return reply, nil
}

// Get fetches one JSON value.
func Get[Reply any](ctx context.Context, c *Client, path string, query url.Values) (Reply, error) {
	return Decode[Reply](c.Do(ctx, http.MethodGet, path, query, nil))
}

// JSON is a value as a request's body.
func JSON[Body any](value Body) io.Reader {
	body, err := json.Marshal(&value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return failingReader{err}
	}
	return bytes.NewReader(body)
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
