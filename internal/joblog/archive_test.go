package joblog

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/job"
	"jobsd/internal/joblog/s3test"
)

func bucketAt(t *testing.T, endpoint, bucket string) *Archive {
	archive := S3Archive(S3{Bucket: bucket, Prefix: "host 1/", Region: s3test.Region, Endpoint: endpoint})
	t.Cleanup(archive.Close)
	return archive
}

func put(t *testing.T, archive *Archive, f *File) {
	t.Helper()
	log, err := f.Snapshot()
	check(t, err)
	defer func() { _ = log.Close() }()
	check(t, archive.Put(t.Context(), f.Key(), log))
}

func testArchive(t *testing.T, archive *Archive) {
	t.Helper()
	check(t, archive.Check(t.Context()))
	f, kept := NewFile(logsDir(t), newKey()), NewFile(logsDir(t), newKey())
	check(t, kept.Append(printed("the same id, in another directory"), masker, roomy, now))
	put(t, archive, kept)
	for _, from := range []int64{0, 5000} {
		check(t, f.Append(numbered(from, 2000, 50), masker, roomy, now))
		put(t, archive, f)
		copied, err := archive.Get(t.Context(), f.Key())
		check(t, err)
		if !cmp.Equal(linesOf(t, f), decodeAll(t, copied.From(0))) || copied.Total() != from+2000 {
			t.Fatalf("the copy differs, and counts %d lines", copied.Total())
		}
	}

	keys := []Key{f.Key()}
	for id := range job.ID(999) {
		keys = append(keys, Key{ID: id + 100, Name: NewName()})
	}
	deleted, err := archive.Delete(t.Context(), keys)
	if err != nil || !slices.Equal(deleted, keys) {
		t.Fatalf("deleted %d of %d: %v", len(deleted), len(keys), err)
	}
	if _, err := archive.Get(t.Context(), f.Key()); !errors.Is(err, ErrNotArchived) {
		t.Errorf("a deleted log gives %v", err)
	}
	_, err = archive.Get(t.Context(), kept.Key())
	check(t, err)
}

func wantProblem(t *testing.T, archive *Archive, want string) {
	t.Helper()
	key := newKey()
	_, getErr := archive.Get(t.Context(), key)
	deleted, deleteErr := archive.Delete(t.Context(), []Key{key})
	for _, err := range []error{archive.Check(t.Context()), archive.Put(t.Context(), key, Empty()), getErr, deleteErr} {
		if _, ok := errors.AsType[*ArchiveError](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), os.TempDir()) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if len(deleted) > 0 {
		t.Error("a deletion counts as done")
	}
}

func TestDirArchive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "archive")
	archive := DirArchive(path)
	testArchive(t, archive)
	files, err := filepath.Glob(filepath.Join(path, "*"))
	if err != nil || len(files) != 1 {
		t.Fatalf("the archive holds %v, %v", files, err)
	}
	if info, err := os.Stat(files[0]); err != nil || info.Mode() != 0o600 {
		t.Errorf("the copy is not private: %v", err)
	}
	wantProblem(t, DirArchive(filepath.Join(files[0], "below a file")), "not a directory")

	key := newKey()
	check(t, os.WriteFile(filepath.Join(path, key.archived()), []byte("not gzip"), 0o600))
	if _, err := archive.Get(t.Context(), key); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a damaged copy gives %v", err)
	}
	check(t, os.WriteFile(filepath.Join(path, key.archived()+temporarySuffix), nil, 0o600))
	_, err = archive.Delete(t.Context(), []Key{key})
	if left, _ := filepath.Glob(filepath.Join(path, "*")); err != nil || !slices.Equal(left, files) {
		t.Errorf("a deletion leaves %v, %v", left, err)
	}
}

func TestS3Archive(t *testing.T) {
	server := s3test.NewFake(t, nil)
	testArchive(t, bucketAt(t, server.URL, s3test.Bucket))
	if keys := server.Objects(t); len(keys) != 1 || !strings.HasPrefix(keys[0], "host 1/job-000007.") || !strings.HasSuffix(keys[0], ".jsonl.gz") {
		t.Errorf("the bucket holds %v", keys)
	}
	wantProblem(t, bucketAt(t, server.URL, "misspelt"), `the bucket "misspelt" does not exist`)
}

func TestS3SendsNothingWithoutCredentials(t *testing.T) {
	var requests atomic.Int64
	server := s3test.NewFake(t, func(*http.Request) bool { return requests.Add(1) > 0 })
	s3test.NoCredentials(t)
	archive := bucketAt(t, server.URL, s3test.Bucket)
	wantProblem(t, archive, "no S3 credentials")
	if requests.Load() > 0 {
		t.Error("it went on anonymously")
	}
	check(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte("[default]\naws_access_key_id=a\naws_secret_access_key=b\n"), 0o600))
	check(t, archive.Check(t.Context()))
}

func TestS3ThatCannotBeReached(t *testing.T) {
	s3test.UseCredentials(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	wantProblem(t, bucketAt(t, server.URL, s3test.Bucket), server.Listener.Addr().String()+" cannot be reached")
}

func TestRealS3(t *testing.T) {
	endpoint := s3test.StartWeed(t)
	testArchive(t, bucketAt(t, endpoint, s3test.Bucket))
	// This server makes a bucket for an administrator who uploads to it, so only the check can fail.
	if err := bucketAt(t, endpoint, "misspelt").Check(t.Context()); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("a wrong bucket gives %v", err)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	wantProblem(t, bucketAt(t, endpoint, s3test.Bucket), "SignatureDoesNotMatch")
}
