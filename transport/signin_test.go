package transport

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func startTunnel(t *testing.T, secret Secret, to *atomic.Pointer[Node]) *Tunnel {
	t.Helper()
	tunnel, err := OpenTunnel(t.Context(), secret, func(ctx context.Context, send func(context.Context, string) error) error {
		return send(ctx, to.Load().Address())
	})
	if err != nil {
		t.Fatal(err)
	}
	return tunnel
}

func TestTheTicketOfATunnelOrANodeIsGoodNowhereElse(t *testing.T) {
	secret, soon, plain := NewSecret(), time.Now().Add(time.Hour), &http.Client{Transport: &http.Transport{}}
	var server atomic.Pointer[Node]
	server.Store(startWeb(t, secret))
	type door interface {
		Address() string
		Ticket(until time.Time) string
	}
	doors := map[door]string{
		server.Load(): "may write: true", startWeb(t, secret): "may write: true",
		startTunnel(t, secret, &server): "may write: true", startTunnel(t, secret.ReadOnly(), &server): "may write: false",
	}
	for maker := range doors {
		for asked, want := range doors {
			if asked != maker {
				want = "401"
			}
			if got := ask(t, plain, "PUT", "http://"+asked.Address()+"/v1", maker.Ticket(soon)); !strings.Contains(got, want) {
				t.Errorf("a %T given the ticket of a %T: got %q, want %q", asked, maker, got, want)
			}
		}
	}
}

func TestATicketHasTheRightsOfItsMakerUntilItExpires(t *testing.T) {
	secret, soon, plain := NewSecret(), time.Now().Add(time.Hour), &http.Client{Transport: &http.Transport{}}
	var server atomic.Pointer[Node]
	server.Store(startWeb(t, secret))
	tunnel, readersTunnel := startTunnel(t, secret, &server).Address(), startTunnel(t, secret.ReadOnly(), &server).Address()
	expired := secret.Ticket(time.Now().Add(-time.Second))
	prolonged := secret.Ticket(soon)[:len(ticketPrefix)+11] + expired[len(ticketPrefix)+11:]
	for name, c := range map[string]struct{ token, want, wantOfReaders string }{
		"a member's":        {secret.Ticket(soon), "may write: true", "401"},
		"a reader's":        {secret.ReadOnly().Ticket(soon), "may write: false", "may write: false"},
		"the reader itself": {secret.ReadOnly().Token(), "may write: false", "may write: false"},
		"expired":           {expired, "has expired", "401"},
		"prolonged":         {prolonged, "401", "401"},
		"cut short":         {secret.Ticket(soon)[:20], "401", "401"},
		"another cluster's": {NewSecret().Ticket(soon), "401", "401"},
		"none":              {"", "401", "401"},
	} {
		for address, want := range map[string]string{server.Load().Address(): c.want, tunnel: c.want, readersTunnel: c.wantOfReaders} {
			if got := ask(t, plain, "PUT", "http://"+address+"/v1", c.token); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}

	// The tunnel has never reached this one, so it has no connection that could outlast the closing by a moment.
	server.Store(startWeb(t, secret))
	_ = server.Load().Close()
	if got := ask(t, plain, "GET", "http://"+tunnel+"/", ""); !strings.HasPrefix(got, "503") {
		t.Errorf("with no server: %s", got)
	}
	server.Store(startWeb(t, secret))
	if got := ask(t, plain, "GET", "http://"+tunnel+"/assets/main.js", ""); got != "200 public" {
		t.Errorf("with another server: %s", got)
	}
}

// answerTo returns the status and the headers of a request with these headers, of which Host is one.
func answerTo(t *testing.T, method, url string, headers map[string]string) (int, http.Header) {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, url, nil)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host, request.RequestURI = headers["Host"], ""
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	if err := response.Body.Close(); err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header
}

func TestASessionHasTheRightsOfItsTokenAtOneProcessOnly(t *testing.T) {
	secret, soon, plain := NewSecret(), time.Now().Add(time.Hour), &http.Client{Transport: &http.Transport{}}
	url, other := "http://"+startWeb(t, secret).Address()+"/v1", "http://"+startWeb(t, secret).Address()+"/v1"
	for token, want := range map[string]string{
		secret.Token(): "may write: true", secret.Ticket(soon): "may write: true",
		secret.ReadOnly().Token(): "may write: false", secret.ReadOnly().Ticket(soon): "may write: false",
		secret.Ticket(time.Now().Add(-time.Second)): "401", NewSecret().Token(): "401",
	} {
		_, header := answerTo(t, "GET", url, map[string]string{"Authorization": "Bearer " + token, sessionHeader: "wanted"})
		session := header.Get(sessionHeader)
		if here, there := ask(t, plain, "PUT", url, session), ask(t, plain, "PUT", other, session); !strings.Contains(here, want) ||
			!strings.Contains(there, "401") {
			t.Errorf("got %q, and elsewhere %q; want %q", here, there, want)
		}
	}
}

func TestNoAnswerIsSharedWithAnotherSite(t *testing.T) {
	secret := NewSecret()
	var server atomic.Pointer[Node]
	server.Store(startWeb(t, secret))
	for _, address := range []string{server.Load().Address(), startTunnel(t, secret, &server).Address()} {
		for _, c := range []struct {
			method, path, token string
			status              int
		}{
			{"GET", "/", "", 200}, {"GET", "/metrics", "", 200}, {"GET", "/v1", secret.Token(), 200},
			{"POST", "/v1", "", 401}, {"OPTIONS", "/v1", "", 401}, {"GET", "/assets/../v1", "", 401},
		} {
			status, header := answerTo(t, c.method, "http://"+address+c.path, map[string]string{
				"Origin": "http://site.example", "Authorization": "Bearer " + c.token, "Cookie": "token=" + secret.Token(),
			})
			if status != c.status {
				t.Errorf("%+v: got %d", c, status)
			}
			for name, want := range map[string]string{
				"Access-Control-Allow-Origin": "", "Set-Cookie": "", "X-Frame-Options": "DENY",
				"X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin",
			} {
				if got := strings.Join(header.Values(name), ", "); got != want {
					t.Errorf("%+v: %s is %q", c, name, got)
				}
			}
		}
	}
}

func TestASiteThatRebindsItsNameLearnsNothing(t *testing.T) {
	secret := NewSecret()
	var server atomic.Pointer[Node]
	server.Store(startWeb(t, secret))
	worker := start(t, ":0", secret)
	worker.HandleHTTP(server.Load().web.handlers.Load().public, nil)
	node, tunnel := server.Load().Address(), startTunnel(t, secret, &server).Address()
	type headers = map[string]string
	const browser, site = "Mozilla/5.0", "site.example:80"
	for name, c := range map[string]struct {
		url     string
		headers headers
		status  int
	}{
		"a site":                  {node + "/metrics", headers{"Host": site, "User-Agent": browser}, 403},
		"a site in disguise":      {node + "/metrics", headers{"Host": site, "User-Agent": "Prometheus/3", "Accept-Language": ""}, 403},
		"a site posing as proxy":  {node + "/metrics", headers{"Host": site, "User-Agent": browser, "X-Forwarded-For": "::1"}, 403},
		"a site at a worker":      {worker.Address() + "/", headers{"Host": site, "User-Agent": browser}, 403},
		"a site at a tunnel":      {tunnel + "/metrics", headers{"Host": site}, 403},
		"Prometheus by a name":    {node + "/metrics", headers{"Host": "s1.tsalps.svc:7070", "User-Agent": "Prometheus/3"}, 200},
		"a probe":                 {node + "/readyz", headers{"Host": "s1", "User-Agent": browser}, 200},
		"a browser by address":    {node + "/metrics", headers{"Host": "[2001:db8::1]:7070", "User-Agent": browser}, 200},
		"a browser at localhost":  {node + "/metrics", headers{"Host": "localhost:7070", "User-Agent": browser}, 200},
		"a proxy that encrypts":   {node + "/metrics", headers{"Host": site, "User-Agent": browser, "Sec-Fetch-Site": "none"}, 200},
		"the page behind a proxy": {node + "/", headers{"Host": "a.example", "User-Agent": browser}, 200},
	} {
		if status, _ := answerTo(t, "GET", "http://"+c.url, c.headers); status != c.status {
			t.Errorf("%s: got %d, want %d", name, status, c.status)
		}
	}
}

func FuzzTicket(f *testing.F) {
	secret := NewSecret()
	f.Add(NewSecret().Ticket(time.Unix(1<<40, 0)))
	f.Fuzz(func(t *testing.T, token string) {
		if granted, _ := secret.redeem(token); granted != stranger {
			t.Errorf("%q was taken", token)
		}
	})
}
