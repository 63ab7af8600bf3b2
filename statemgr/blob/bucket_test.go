//go:build integration

package blob

import (
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
)

// startMinIO returns the endpoint of a server that lives as long as the test.
func startMinIO(t *testing.T, id, secret string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	server := exec.CommandContext(t.Context(), "minio", "server", t.TempDir(),
		"--address", free.Addr().String(), "--certs-dir", t.TempDir(), "--quiet")
	server.Env = append(os.Environ(), "MINIO_ROOT_USER="+id, "MINIO_ROOT_PASSWORD="+secret,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off")
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	endpoint := "http://" + free.Addr().String()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(endpoint + "/minio/health/cluster")
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return endpoint
		}
	}
	t.Fatal("MinIO did not become ready")
	return ""
}

func TestBucketOnMinIO(t *testing.T) {
	const id, secret = "testkey", "testsecret"
	useKeys(t, id, secret)
	endpoint := startMinIO(t, id, secret)
	store := open(t, "s3://state/some/prefix/?region=us-east-1&endpoint="+endpoint)
	if _, err := store.Get(t.Context(), "p/a", nil); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing bucket: %v", err)
	}
	must(t, store.(bucket).client.MakeBucket(t.Context(), "state", minio.MakeBucketOptions{}))
	testContract(t, store)
	large := strings.Repeat("x", 20<<20)
	must(t, store.Put(t.Context(), "p/large", []byte(large)))

	useKeys(t, "", "")
	keys := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(keys, []byte("[default]\naws_access_key_id="+id+"\naws_secret_access_key="+secret+"\n"), 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", keys)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	wantBlob(t, open(t, "s3://state/some/prefix"), "p/large", large)
	wantNames(t, open(t, "s3://state"), "")

	useKeys(t, id, "hunter2hunter2")
	err := open(t, "s3://state?endpoint="+endpoint).Put(t.Context(), "p/a", nil)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong key: %v", err)
	}
}
