//go:build integration

package equalrows

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

// startCluster returns a client that reaches Flink only through a gateway, with TLS, a token and a path of its own.
func startCluster(t *testing.T) *rest.Client {
	t.Helper()
	flink, err := url.Parse(flinktest.Run(t, flinktest.Options{Slots: 12}).URL)
	check(t, err)
	proxy := http.StripPrefix("/flink", httputil.NewSingleHostReverseProxy(flink))
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			t.Errorf("%s %s has no token", r.Method, r.URL)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(gateway.Close)
	authority := t.TempDir() + "/ca.pem"
	put(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})))
	client, err := rest.New(pipeline.Flink{
		URL: gateway.URL + "/flink", Token: access.LiteralSecret("sesame"), TLS: &access.TLS{Authority: authority},
	}, rest.ReadWrite)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}
