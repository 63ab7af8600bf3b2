//go:build integration

// Package miniotest runs the minio on the PATH for a test.
package miniotest

import (
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport/freeport"
)

// The keys that the server takes.
const (
	AccessKey = "testkey"
	SecretKey = "testsecret"
)

// Server lives as long as its test, unless it is killed.
type Server struct {
	Endpoint string

	test          *testing.T
	address, data string
	process       *exec.Cmd
}

// Start returns a server that is ready, and has no bucket.
func Start(t *testing.T) *Server {
	t.Helper()
	address := freeport.For(t)
	s := &Server{Endpoint: "http://" + address, test: t, address: address, data: t.TempDir()}
	s.Restart()
	return s
}

// Kill is kill -9.
func (s *Server) Kill() { _, _ = s.process.Process.Kill(), s.process.Wait() }

// Restart brings back a server that was killed, with its data.
func (s *Server) Restart() {
	s.test.Helper()
	s.process = exec.Command("minio", "server", s.data, "--address", s.address, "--certs-dir", s.test.TempDir(), "--quiet")
	s.process.Env = append(os.Environ(), "MINIO_ROOT_USER="+AccessKey, "MINIO_ROOT_PASSWORD="+SecretKey,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off")
	if err := s.process.Start(); err != nil {
		s.test.Fatal(err)
	}
	s.test.Cleanup(s.Kill)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(s.Endpoint + "/minio/health/cluster")
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return
		}
	}
	s.test.Fatal("MinIO did not become ready")
}
