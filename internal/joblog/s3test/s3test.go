// Package s3test runs S3 servers on loopback for tests.
package s3test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// What each server here has and accepts.
const (
	Bucket    = "job-logs"
	Region    = "us-east-1"
	accessKey = "test-access-key"
	secretKey = "test-secret-key"
)

// NoCredentials hides the machine's own credentials from a test.
func NoCredentials(t testing.TB) {
	t.Helper()
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", absent)
	t.Setenv("AWS_CONFIG_FILE", absent)
}

// UseCredentials gives a test the credentials that the servers accept.
func UseCredentials(t testing.TB) {
	t.Helper()
	NoCredentials(t)
	t.Setenv("AWS_ACCESS_KEY_ID", accessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secretKey)
}

// Fake is an S3 server in the test's process.
type Fake struct {
	URL     string
	backend *s3mem.Backend
}

// NewFake starts a server. Intercept, if set, sees each request first, and fails it by returning false.
func NewFake(t testing.TB, intercept func(*http.Request) bool) *Fake {
	t.Helper()
	UseCredentials(t)
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	s3 := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept != nil && !intercept(r) {
			// A client does not retry this status, so a test need not wait for it to.
			w.WriteHeader(http.StatusForbidden)
			return
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return &Fake{URL: server.URL, backend: backend}
}

// Objects returns the keys in the bucket.
func (f *Fake) Objects(t testing.TB) (keys []string) {
	t.Helper()
	list, err := f.backend.ListBucket(Bucket, nil, gofakes3.ListBucketPage{})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}
