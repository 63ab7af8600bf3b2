package s3

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

func TestAClosedStoreHoldsNoConnection(t *testing.T) {
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	defer server.Close()
	opened, err := Open(&pipeline.S3{
		Bucket: "bucket", Endpoint: server.URL, Region: "here", AccessKey: access.NewSecret("a"), SecretKey: access.NewSecret("b"),
	})
	if err == nil {
		err = opened.Remove(t.Context(), "/file")
	}
	if err != nil {
		t.Fatal(err)
	}
	opened.Close()
	select {
	case <-closed:
	case <-time.After(20 * time.Second):
		t.Fatal("the connection is still open")
	}
}
