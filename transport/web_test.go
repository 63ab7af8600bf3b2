package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func startWeb(t *testing.T, secret Secret) *Node {
	t.Helper()
	node := start(t, ":0", secret)
	node.HandleHTTP(
		http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "public") }),
		http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { fmt.Fprint(out, "may write: ", MayWrite(r)) }),
	)
	return node
}

func clientOf(t *testing.T, secret Secret) *http.Client {
	t.Helper()
	client, err := NewClient(secret)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// ask returns the status and the body, or the error.
func ask(t *testing.T, client *http.Client, method, url, token string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestRightsAreTheSameDirectlyAndThroughAFollower(t *testing.T) {
	secret := NewSecret()
	leader, follower := startWeb(t, secret), start(t, ":0", secret)
	plain := &http.Client{Transport: &http.Transport{}}
	if got := ask(t, plain, "GET", "http://"+follower.Address()+"/readyz", ""); !strings.HasPrefix(got, "503") {
		t.Errorf("while starting: %s", got)
	}
	follower.HandleHTTP(leader.web.handlers.Load().public, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if err := follower.Forward(out, r, leader.Address()); err != nil {
			fmt.Fprint(out, "leader gone: ", errors.Is(err, ErrUnreachable))
		}
	}))
	for i, c := range []struct {
		client                    *http.Client
		method, path, token, want string
	}{
		{plain, "GET", "/", "", "200 public"},
		{plain, "GET", "/metrics", "", "200 public"},
		{plain, "POST", "/healthz", "", "401"},
		{plain, "GET", "/healthz/../v1", "", "401"},
		{plain, "GET", "/v1", "", "a token is needed"},
		{plain, "GET", "/v1", NewSecret().Token(), "not of this cluster"},
		{plain, "PUT", "/v1", secret.Token(), "may write: true"},
		{plain, "PUT", "/v1", secret.ReadOnly().Token(), "may write: false"},
		{clientOf(t, secret), "PUT", "/v1", "", "may write: true"},
		{clientOf(t, secret.ReadOnly()), "PUT", "/v1", "", "may write: false"},
		{clientOf(t, NewSecret()), "GET", "/v1", "", "different secret"},
	} {
		for _, node := range []*Node{leader, follower} {
			if got := ask(t, c.client, c.method, "http://"+node.Address()+c.path, c.token); !strings.Contains(got, c.want) {
				t.Errorf("case %d: got %q, want %q", i, got, c.want)
			}
		}
	}
	_ = leader.Close()
	if got := ask(t, clientOf(t, secret), "GET", "https://"+follower.Address()+"/v1", ""); got != "200 leader gone: true" {
		t.Error(got)
	}
}

// distant is a connection that claims to come from another machine.
type distant struct{ net.Conn }

func (distant) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestPlainTokensCountFromLoopbackOnly(t *testing.T) {
	secret := NewSecret()
	node := startWeb(t, secret)
	for path, want := range map[string]int{"/v1": http.StatusUnauthorized, "/healthz": http.StatusOK} {
		request := httptest.NewRequestWithContext(context.WithValue(t.Context(), connKey{}, distant{}), "GET", path, nil)
		request.Header.Set("Authorization", "Bearer "+secret.Token())
		out := httptest.NewRecorder()
		if node.web.ServeHTTP(out, request); out.Code != want {
			t.Errorf("%s: got %d, want %d", path, out.Code, want)
		}
	}
}
