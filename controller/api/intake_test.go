package api

import (
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/tsalps/tsalps/transport"
)

// endless gives bytes without touching them.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func (e endless) ReadAt(p []byte, _ int64) (int, error) { return e.Read(p) }

func TestBodiesThatAreUnderWayShareOneLimit(t *testing.T) {
	var all intake
	take := func(body io.Reader) error {
		_, err := io.CopyN(io.Discard, body, maxSubmissionBytes*2/3)
		return err
	}
	first, second := all.meter(endless{}), all.meter(endless{})
	if err := take(first); err != nil {
		t.Fatal(err)
	}
	if err := take(second); !errors.Is(err, errCrowded) {
		t.Fatalf("the second got %v", err)
	}
	if err := errors.Join(first.Close(), second.Close(), take(all.meter(endless{}))); err != nil {
		t.Fatalf("a later one got %v", err)
	}
}

func TestOnlyASubmissionWithTheSecretMayBeHuge(t *testing.T) {
	secret := transport.NewSecret()
	servers := startServers(t, secret, "s1")
	for path, token := range map[string]transport.Secret{"/trials": secret, "/plan": secret.ReadOnly()} {
		sent := request{method: http.MethodPost, path: path, body: endless{}, size: maxModestBytes + 1, mediaType: "application/json"}
		err := must(NewClient(servers, token))(t).send(t.Context(), servers[0], sent)
		if refusedWith(err) != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: %v", path, err)
		}
	}
}
