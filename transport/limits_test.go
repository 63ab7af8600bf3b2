package transport

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"
	"testing/synctest"
	"time"
)

// visitor is a connection that notes its end.
type visitor struct {
	net.Conn
	closed bool
}

func (v *visitor) Close() error {
	v.closed = true
	return nil
}

func TestAFullLobbyClosesItsOldestStranger(t *testing.T) {
	var l lobby
	known, oldest, next := new(visitor), new(visitor), new(visitor)
	leave := l.enter(known)
	l.enter(oldest)
	l.enter(next)
	leave()
	leave()
	for range mostStrangers - 1 {
		l.enter(new(visitor))
	}
	if known.closed || !oldest.closed || next.closed {
		t.Error(known, oldest, next)
	}
}

func TestOnlyStrangersStayInTheLobby(t *testing.T) {
	secret := NewSecret()
	node, plain := startWeb(t, secret), &http.Client{Transport: &http.Transport{}}
	defer plain.CloseIdleConnections()
	expect := func(want int) {
		t.Helper()
		node.lobby.mu.Lock()
		defer node.lobby.mu.Unlock()
		if got := node.lobby.guests.Len(); got != want {
			t.Fatalf("it has %d connections, want %d", got, want)
		}
	}
	ask(t, clientOf(t, secret), "GET", "https://"+node.Address()+"/healthz", "")
	ask(t, plain, "GET", "http://"+node.Address()+"/v1", secret.Token())
	expect(0)

	stranger, err := net.Dial("tcp", node.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close() //nolint:errcheck // The node has hung up.
	_, _ = io.WriteString(stranger, "GET /healthz HTTP/1.0\r\n\r\n")
	_, _ = io.ReadAll(stranger)
	expect(0)
}

// nearby is a connection from loopback.
type nearby struct{ net.Conn }

func (nearby) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv6loopback} }

func TestThoseWhoOnlyLookAreThrottledApart(t *testing.T) {
	secret := NewSecret()
	guard := startWeb(t, secret).web
	synctest.Test(t, func(t *testing.T) {
		guard.strangers, guard.readers = newThrottle(), newThrottle()
		answered := func(path, token string) (count int) {
			request := httptest.NewRequestWithContext(context.WithValue(t.Context(), connKey{}, nearby{}), "GET", path, nil)
			request.Header.Set("Authorization", "Bearer "+token)
			for range requestsAtOnce + 1 {
				answer := httptest.NewRecorder()
				if guard.ServeHTTP(answer, request); answer.Code != http.StatusTooManyRequests {
					count++
				}
			}
			return count
		}
		got := [...]int{
			answered("/metrics", ""), answered("/v1", secret.ReadOnly().Token()), answered("/readyz", ""), answered("/v1", secret.Token()),
		}
		if got != [...]int{requestsAtOnce, requestsAtOnce, requestsAtOnce + 1, requestsAtOnce + 1} {
			t.Error(got)
		}
		time.Sleep(time.Second)
		if got := answered("/metrics", ""); got != requestsASecond {
			t.Errorf("%d were answered a second later", got)
		}
		time.Sleep(time.Second)
		if got := answered("/v1", "wrong"); got != requestsASecond {
			t.Errorf("%d were told that their token is wrong", got)
		}
	})
}

// FuzzMessage holds that a bad body of a call spoils no decoder for the good ones.
func FuzzMessage(f *testing.F) {
	good := Commitment{Job: Job{Pipeline: "p", Attempt: 2}, Table: 7}
	encoded, err := encode(new(codecs), good)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(encoded)
	f.Add(encoded[:len(encoded)-1])
	f.Add([]byte("\x02\x00\x00\x00no"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var shared codecs
		_, _ = decode[Commitment](&shared, body)
		if got, err := decode[Commitment](&shared, encoded); err != nil || !reflect.DeepEqual(got, good) {
			t.Fatalf("a good message then gave %+v, %v", got, err)
		}
	})
}
