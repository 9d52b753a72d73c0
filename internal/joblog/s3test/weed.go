package s3test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const weedConfig = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`

// StartWeed starts the SeaweedFS binary that JOBSD_TEST_WEED names, and returns
// the URL of its S3 service. Without that variable it skips the test.
func StartWeed(t testing.TB) string {
	t.Helper()
	binary := os.Getenv("JOBSD_TEST_WEED")
	if binary == "" {
		t.Skip("this needs a real S3 server: set JOBSD_TEST_WEED to SeaweedFS's weed binary")
	}
	UseCredentials(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(weedConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	ports := freePorts(t, 8)
	weed := exec.CommandContext(t.Context(), binary, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock")
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		weed.Args = append(weed.Args, "-"+service+".port="+ports[2*i], "-"+service+".port.grpc="+ports[2*i+1])
		// No flag moves this socket, and a killed server leaves it.
		t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + ports[2*i+1] + ".sock") })
	}
	var output strings.Builder
	weed.Dir, weed.Env, weed.Stdout, weed.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, &output, &output
	if err := weed.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = weed.Wait() // the end of the test's context has killed it
		if t.Failed() {
			t.Log(output.String())
		}
	})
	address := net.JoinHostPort("127.0.0.1", ports[0])
	if err := awaitBucket(t.Context(), address); err != nil {
		t.Fatal(err)
	}
	return "http://" + address
}

func freePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

// awaitBucket polls, because the server gives no sign that all its parts are up.
func awaitBucket(ctx context.Context, address string) error {
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: Region, MaxRetries: 1})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for poll := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-poll {
		if err = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}); err == nil {
			return nil
		}
	}
	return fmt.Errorf("the S3 server did not come up: %w", err)
}
