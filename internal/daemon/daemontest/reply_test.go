package daemontest

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAReplyThatStraysFromTheDescriptionIsNoticed(t *testing.T) {
	request := httptest.NewRequest(http.MethodGet, "http://localhost/api/v1/streams", nil)
	for body, fits := range map[string]bool{`{"streams":[],"next_cursor":null}`: true, `{"streams":[],"next_cursor":null,"more":1}`: false} {
		err := conforms(request, Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body})
		if (err == nil) != fits {
			t.Errorf("%s: %v", body, err)
		}
	}
}
