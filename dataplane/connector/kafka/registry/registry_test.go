package registry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestThePasswordDoesNotFollowARedirectOutOfTLS(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("it was followed, with %q", request.Header.Get("Authorization"))
	}))
	defer plain.Close()
	secure := httptest.NewTLSServer(http.RedirectHandler(plain.URL, http.StatusTemporaryRedirect))
	defer secure.Close()
	file := "steps: [read: {url: in}, write: {url: '" + strings.Replace(secure.URL, "//", "//me:secret@", 1) + "'}]"
	specs, err := pipeline.Parse("p.yaml", []byte(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	client := New(specs[0].Steps[1].Operation.(*pipeline.Write).Connector.(*pipeline.Webhook))
	client.http.Transport = secure.Client().Transport
	if _, err := client.Schema(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("got %v", err)
	}
}
