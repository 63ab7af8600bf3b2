package rest_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

const overview = `{"flink-version": "2.2.0", "slots-total": 4}`

func connect(t *testing.T, flink pipeline.Flink, may rest.Access) *rest.Client {
	t.Helper()
	client, err := rest.New(flink, may)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// answering returns a client of a server that gives one answer to everything.
func answering(t *testing.T, status int, body string) *rest.Client {
	t.Helper()
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
	return connect(t, pipeline.Flink{URL: url}, rest.ReadWrite)
}

func TestURLsAreTakenAsPeoplePasteThem(t *testing.T) {
	const job = "9dd46d63c355a7509d9718b457e046ee"
	for pasted, want := range map[string]string{
		"flink:8081":               "http://flink:8081",
		"  HTTP://flink:8081/  ":   "http://flink:8081",
		"[::1]:8081/#/overview":    "http://[::1]:8081",
		"me:pa%2Fss@flink/a/b/":    "http://flink/a/b",
		"https://flink/x?token=7#": "https://flink/x",
		"https://gate/team%20a/#/job/running/" + job + "/overview": "https://gate/team%20a",
		"http://flink/index.html#/task-manager/a:b":                "http://flink",
		"http://flink/jobs/overview":                               "http://flink",
		"http://flink/proxy/jobs/" + job + "/checkpoints":          "http://flink/proxy",
		// These may be a proxy's prefix.
		"http://gate/jobs":    "http://gate/jobs",
		"http://gate/config/": "http://gate/config",
	} {
		if got := connect(t, pipeline.Flink{URL: pasted}, rest.ReadOnly).URL(); got != want {
			t.Errorf("%q became %q, not %q", pasted, got, want)
		}
	}
	for _, wrong := range []string{"", "ftp://flink", "http://", "me:hunter2/x@host", "me:12/hunter2@host", "me:12#/hunter2@host"} {
		if _, err := rest.New(pipeline.Flink{URL: wrong}, rest.ReadOnly); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
}

func TestReadOnlyClientSendsNoChange(t *testing.T) {
	fake := flinktest.NewFake(t, flinktest.Options{})
	proxy, job, ctx := flinktest.NewProxy(t, fake.URL), fake.Submit(flinktest.Load{}), t.Context()
	client := connect(t, pipeline.Flink{URL: proxy.URL}, rest.ReadOnly)
	_, stopped := client.Stop(ctx, job, "")
	_, triggered := client.TriggerCheckpoint(ctx, job)
	for i, err := range []error{
		stopped, triggered, client.Cancel(ctx, job), client.Coordinate(ctx, job, "uid", rest.Order{}, nil),
		client.Require(ctx, job, nil), client.Submit(ctx, nil, nil),
	} {
		if !errors.Is(err, rest.ErrReadOnly) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	if sent := proxy.Requests(); len(sent) > 0 {
		t.Errorf("it sent %q", sent)
	}
	client = connect(t, pipeline.Flink{URL: proxy.URL}, rest.ReadWrite)
	if err := client.Cancel(ctx, job); err != nil || len(proxy.Mutations()) != 1 {
		t.Errorf("a client that may write gave %v, and sent %q", err, proxy.Requests())
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	var sent string
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		sent = r.URL.Path + " " + r.Header.Get("Authorization")
		http.Error(w, "we do not know "+sent+" "+password, http.StatusUnauthorized)
	})
	t.Setenv("FLINK_TEST_TOKEN", "hunter2\n")
	for want, flink := range map[string]pipeline.Flink{
		"/a/overview Bearer hunter2":       {URL: url + "/a", Token: access.NewSecret("${FLINK_TEST_TOKEN}")},
		"/overview Basic bWU6aHVudGVyMg==": {URL: strings.Replace(url, "//", "//me:hunter2@", 1)},
		"/overview Basic bWU6aHVudGVyMiR7WH0=": {
			URL: strings.Replace(url, "//", "//me@", 1), Password: access.LiteralSecret("hunter2${X}"),
		},
	} {
		_, err := connect(t, flink, rest.ReadOnly).Overview(t.Context())
		shown := fmt.Sprint(err)
		leaks := strings.Contains(shown, "hunter2") || strings.Contains(shown, "bWU6")
		if sent != want || leaks || !strings.Contains(shown, "give a token") {
			t.Errorf("sent %q for %q, and got %v", sent, want, err)
		}
	}
}

func TestRedirectsStayAtHome(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went elsewhere") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			fmt.Fprint(w, overview)
		case "/taskmanagers":
			http.Redirect(w, r, elsewhere+"/login?state=hunter2", http.StatusFound)
		default:
			http.Redirect(w, r, "/moved", http.StatusFound)
		}
	})
	client := connect(t, pipeline.Flink{URL: url, Token: access.NewSecret("t0ken")}, rest.ReadWrite)
	if got, err := client.Overview(t.Context()); err != nil || got.Slots != 4 {
		t.Errorf("a redirect at home gave %+v, %v", got, err)
	}
	_, err := client.TaskManagers(t.Context())
	if shown := fmt.Sprint(err); !strings.Contains(shown, "points to "+elsewhere) || strings.Contains(shown, "hunter2") {
		t.Errorf("a redirect elsewhere gave %v", err)
	}
	if client.Require(t.Context(), "job", nil) == nil {
		t.Error("a change that was redirected passed for done")
	}
}

func TestTLSTrustsTheGivenAuthorityAndShowsACertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, overview) }))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(file, both, 0o600)); err != nil {
		t.Fatal(err)
	}
	for want, files := range map[string]*access.TLS{
		"give the certificate of its authority": nil,
		"cannot reach Flink":                    {Authority: file},
		"<nil>":                                 {Authority: file, Certificate: file, Key: file},
	} {
		_, err := connect(t, pipeline.Flink{URL: server.URL, TLS: files}, rest.ReadOnly).Overview(t.Context())
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestErrorsAreOneUsefulLine(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		notFound   bool
	}{
		{404, `{"errors":["org.apache.flink.runtime.rest.NotFoundException: Job 00 not found\n\tat a.B.c(B.java:9)"]}`,
			"404 Not Found: Job 00 not found", true},
		{500, `{"errors":["Internal server error.",` +
			`"<Exception on server side:\na.B: outer\n\tat c\nCaused by: a.C$D: No slots.\n\tat d>"]}`,
			"500 Internal Server Error: No slots", false},
		{404, "<title>404 Not Found</title>nginx", "404 Not Found; check that the URL is that of Flink's dashboard", false},
		{502, "<h1>Down</h1>\r\n<p>for &amp; \x1b[2J repair</p>", "502 Bad Gateway: Down for & [2J repair", false},
		{503, strings.Repeat("x", 1<<20), "503 Service Unavailable: " + strings.Repeat("x", 300), false},
		{200, "<!doctype html><title>Sign in</title>", `"Sign in", which is not Flink's JSON; ` +
			"check the URL, and whether a proxy wants you to sign in", false},
		{200, `{"hello": 1}`, "does not tell a version of Flink; check that the URL is that of Flink's dashboard", false},
	} {
		_, err := answering(t, c.status, c.body).Overview(t.Context())
		if !strings.HasSuffix(fmt.Sprint(err), c.want) || rest.IsNotFound(err) != c.notFound {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func TestAnAnswerThatNeverComesEndsWithTheContext(t *testing.T) {
	proxy := flinktest.NewProxy(t, flinktest.NewFake(t, flinktest.Options{}).URL)
	proxy.Spoil(flinktest.Hang)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := connect(t, pipeline.Flink{URL: proxy.URL}, rest.ReadOnly).Jobs(ctx); !strings.Contains(fmt.Sprint(err), "in time") {
		t.Errorf("got %v", err)
	}
}
