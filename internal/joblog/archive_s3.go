package joblog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"jobsd/internal/disk"
)

const (
	awsEndpoint = "https://s3.amazonaws.com"
	// These are short, because a reader of an archived log waits for them.
	connectTimeout, answerTimeout = 5 * time.Second, 20 * time.Second
	// requestTimeout ends a transfer that has stalled.
	requestTimeout = 10 * time.Minute
	// probeName is never stored. Asking for it needs the same rights as reading a log.
	probeName = "jobsd-probe"
)

// S3 locates an archive in a bucket.
type S3 struct {
	Bucket, Prefix, Region string
	// Endpoint is a URL; empty means AWS.
	Endpoint string
	// IAM allows asking the machine's metadata service for credentials.
	IAM bool
}

// S3Archive returns the archive in a bucket. It connects to nothing yet.
func S3Archive(location S3) *Archive {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if location.IAM {
		providers = append(providers, &credentials.IAM{})
	}
	s := &s3Shelf{S3: location, credentials: credentials.NewChainCredentials(providers)}
	endpoint, err := url.Parse(cmp.Or(location.Endpoint, awsEndpoint))
	var transport *http.Transport
	if err == nil {
		transport, err = minio.DefaultTransport(endpoint.Scheme != "http")
	}
	if err == nil {
		transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
		transport.ResponseHeaderTimeout = answerTimeout
		s.client, err = minio.NewCore(endpoint.Host, &minio.Options{
			Creds: s.credentials, Secure: endpoint.Scheme != "http", Region: location.Region, Transport: transport,
			MaxRetries: 2, // the caller's queue retries too
		})
	}
	if err != nil {
		s.broken = &ArchiveError{Problem: "archive.s3.endpoint is not the URL of an S3 service", Err: err}
	}
	return &Archive{kind: "s3", shelf: s, transport: transport}
}

type s3Shelf struct {
	S3
	credentials *credentials.Credentials
	client      *minio.Core
	broken      error
}

// request runs do, unless there are no credentials: the client would go on anonymously.
func (s *s3Shelf) request(ctx context.Context, do func(context.Context) error) error {
	if s.broken != nil {
		return s.broken
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if keys, err := s.credentials.GetWithContext(s.client.CredContext()); err != nil || keys.SignerType.IsAnonymous() {
		s.credentials.Expire()
		return &ArchiveError{Err: err, Problem: "there are no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"write an AWS credentials file, or set archive.s3.iam on a machine that has a role"}
	}
	return s.explain(do(ctx))
}

func (s *s3Shelf) explain(err error) error {
	if err == nil {
		return nil
	}
	reply, answered := errors.AsType[minio.ErrorResponse](err)
	problem := fmt.Sprintf("%s cannot be reached: %s", s.client.EndpointURL().Host, transportCause(err))
	switch {
	case reply.Code == minio.NoSuchKey:
		return ErrNotArchived
	case reply.Code == minio.NoSuchBucket:
		problem = fmt.Sprintf("the bucket %q does not exist", s.Bucket)
	case answered:
		s.credentials.Expire() // they may have been replaced in their file
		problem = fmt.Sprintf("the bucket %q answers %.60s: %.200s", s.Bucket, reply.Code, reply.Message)
	}
	return &ArchiveError{Problem: problem, Err: err}
}

func transportCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.Err
	}
	if _, ok := errors.AsType[*net.OpError](err); ok && !os.IsTimeout(err) {
		return disk.Cause(err)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return err.Error()
}

func (s *s3Shelf) check(ctx context.Context) error {
	if _, err := s.get(ctx, probeName); !errors.Is(err, ErrNotArchived) {
		return err
	}
	return nil
}

// put sends one request, because the parts of an upload that a crash cuts short would stay in the bucket.
func (s *s3Shelf) put(ctx context.Context, name string, content []byte) error {
	return s.request(ctx, func(ctx context.Context) error {
		_, err := s.client.Client.PutObject(ctx, s.Bucket, s.Prefix+name, bytes.NewReader(content), int64(len(content)),
			minio.PutObjectOptions{ContentType: "application/gzip", DisableMultipart: true, SendContentMd5: true})
		return err
	})
}

func (s *s3Shelf) get(ctx context.Context, name string) (content []byte, err error) {
	err = s.request(ctx, func(ctx context.Context) error {
		body, _, _, err := s.client.GetObject(ctx, s.Bucket, s.Prefix+name, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		content, err = io.ReadAll(body)
		return err
	})
	return content, err
}

func (s *s3Shelf) remove(ctx context.Context, names []string) (gone map[string]bool, err error) {
	err = s.request(ctx, func(ctx context.Context) (failure error) {
		objects := make(chan minio.ObjectInfo, len(names))
		for _, name := range names {
			objects <- minio.ObjectInfo{Key: s.Prefix + name}
		}
		close(objects)
		gone = make(map[string]bool, len(names))
		for result := range s.client.RemoveObjectsWithResult(ctx, s.Bucket, objects, minio.RemoveObjectsOptions{}) {
			if result.Err == nil || minio.ToErrorResponse(result.Err).Code == minio.NoSuchKey {
				gone[strings.TrimPrefix(result.ObjectName, s.Prefix)] = true
			} else if failure == nil {
				failure = result.Err
			}
		}
		if failure == nil && len(gone) < len(names) {
			failure = minio.ErrorResponse{Code: "OK", Message: "but does not confirm every deletion"}
		}
		return failure
	})
	return gone, err
}
