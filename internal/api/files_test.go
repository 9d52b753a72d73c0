package api

import (
	"mime"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"jobsd/internal/auth"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// sumOfABC is the SHA-256 of "abc".
const sumOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestFileRoutesServeOnlyDownloads(t *testing.T) {
	s := newKeeperServer(t, func(p *prune.Policy) { p.MaxInputBytes = 1024 })
	const name = `naïve "page".html`
	s.want("POST", "/files?name="+url.QueryEscape("/home/me/"+name), "abc", 201, `{"id":"`+sumOfABC+`","size":3}`)
	s.want("POST", "/jobs", `{"stream":"a","inputs":["`+sumOfABC+`"]}`, 201, sumOfABC)
	body, header := s.want("GET", "/files/"+sumOfABC, "", 200, "")
	disposition, params, err := mime.ParseMediaType(header.Get("Content-Disposition"))
	if err != nil || body != "abc" || disposition != "attachment" || params["filename"] != name ||
		header.Get("Content-Type") != "application/octet-stream" || header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("got %q with %v, %v", body, header, err)
	}

	s.want("POST", "/files", "", 201, `"size":0`)
	s.want("POST", "/files", strings.Repeat("x", 1022), 507, "retention.max_input_bytes")
	s.want("POST", "/files?name=a%0Ab", "x", 400, "name")
	s.want("GET", "/files/"+strings.Repeat("0", 64), "", 404, "file_not_found")
	s.want("GET", "/files/..%2Fjobs.json", "", 404, "file_not_found")
	s.as(auth.Identity{Role: auth.Report}).want("GET", "/files/"+sumOfABC, "", 403, "forbidden")
}

func TestFileRoutesTakeOneUploadWithoutAToken(t *testing.T) {
	s := newKeeperServer(t, func(*prune.Policy) {})
	nobody := s.as(auth.Identity{})
	nobody.want("POST", "/files", "abc", 401, "unauthorized")
	nobody.want("POST", "/upload-urls", "", 401, "unauthorized")
	for _, method := range []string{"PUT", "POST"} {
		var issued struct {
			URL       string    `json:"url"`
			ExpiresAt time.Time `json:"expires_at"`
		}
		body, _ := s.want("POST", "/upload-urls", "", 201, s.URL+Prefix+"/uploads/")
		storetest.Must(t, json.Unmarshal([]byte(body), &issued))
		if !issued.ExpiresAt.Equal(storetest.Start.Add(time.Hour)) {
			t.Errorf("it expires at %s", issued.ExpiresAt)
		}
		path := strings.TrimPrefix(issued.URL, s.URL+Prefix)
		nobody.want(method, path, "abc", 201, sumOfABC)
		nobody.want(method, path, "abc", 404, "upload_url_not_found")
	}
}
