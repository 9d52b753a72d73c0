package daemontest

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/api"
)

// Reply is an HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Want checks the status, and fields given as "path=value", where Field explains both.
func (r Reply) Want(status int, fields ...string) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d: %.500s", r.request, r.Status, status, r.Body)
	}
	for _, field := range fields {
		path, want, _ := strings.Cut(field, "=")
		if got := r.Field(path); got != want {
			r.t.Errorf("%s: %s is %q, want %q", r.request, path, got, want)
		}
	}
	return r
}

// Field returns the value at a path such as "jobs.0.id": a string's text, any
// other value's JSON, and "" for none. A final "#" is an array's length.
func (r Reply) Field(path string) string {
	value := jsontext.Value(r.Body)
	for step := range strings.SplitSeq(path, ".") {
		var members map[string]jsontext.Value
		var elements []jsontext.Value
		index, notIndex := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &members) == nil:
			value = members[step]
		case json.Unmarshal(value, &elements) == nil && step == "#":
			return strconv.Itoa(len(elements))
		case notIndex == nil && index < len(elements):
			value = elements[index]
		default:
			return ""
		}
	}
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(text)
	}
	return string(value)
}

// Description is the API's OpenAPI description, parsed and validated.
var Description = sync.OnceValues(func() (*openapi3.T, error) {
	loader := openapi3.NewLoader()
	description, err := loader.LoadFromData(api.Description)
	if err != nil {
		return nil, err
	}
	return description, description.Validate(loader.Context)
})

var describedRoutes = sync.OnceValues(func() (routers.Router, error) {
	description, err := Description()
	if err != nil {
		return nil, err
	}
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
	return legacy.NewRouter(description)
})

// conforms holds a reply against the description of its route, if the description has that route.
func conforms(request *http.Request, reply Reply) error {
	router, err := describedRoutes()
	if err != nil {
		return err
	}
	relative := *request
	relative.URL = new(*request.URL)
	relative.URL.Scheme, relative.URL.Host = "", ""
	route, params, _ := router.FindRoute(&relative)
	if route == nil {
		return nil
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 reply.Status, Header: reply.Header, Body: io.NopCloser(strings.NewReader(reply.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
