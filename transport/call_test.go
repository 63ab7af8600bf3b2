package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	echo  Call[string, string] = "test.echo"
	stall Call[Job, Empty]     = "test.stall"
)

func start(tb testing.TB, address string, secret Secret) *Node {
	tb.Helper()
	node, err := Listen(Config{Address: address, Secret: secret})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = node.Close() })
	Handle(node, echo, func(_ context.Context, text string) (string, error) {
		if problem, ok := strings.CutPrefix(text, "fail:"); ok {
			return "", errors.New(problem)
		}
		return text, nil
	})
	return node
}

func pair(tb testing.TB) (caller, peer *Node) {
	tb.Helper()
	secret := NewSecret()
	return start(tb, ":0", secret), start(tb, ":0", secret)
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	caller, peer := pair(t)
	var calls sync.WaitGroup
	for i := range 200 {
		calls.Go(func() {
			address := []string{peer.Address(), caller.Address()}[i%2]
			want := strings.Repeat(fmt.Sprint(i), i*i)
			if got, err := echo.Do(t.Context(), caller, address, want); err != nil || got != want {
				t.Errorf("call %d: %d bytes of %d, %v", i, len(got), len(want), err)
			}
		})
	}
	calls.Wait()
}

func TestFailuresOfACallLeaveThePeerReachable(t *testing.T) {
	caller, peer := pair(t)
	for request, want := range map[string]string{
		"fail:no room":                        "no room",
		"fail:":                               "the call failed",
		"fail:" + strings.Repeat("x", 70_000): "xxx",
		strings.Repeat("x", maxMessageBytes):  "over the limit",
	} {
		_, err := echo.Do(t.Context(), caller, peer.Address(), request)
		if err == nil || errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.80v, want %q", err, want)
		}
	}
	if _, err := stall.Do(t.Context(), caller, peer.Address(), Job{}); err == nil || errors.Is(err, ErrUnreachable) {
		t.Errorf("a call with no handler: %v", err)
	}
}

func TestAMessageOfAnotherFormIsPutDownToVersions(t *testing.T) {
	caller, peer := pair(t)
	_, request := Call[Job, string](echo).Do(t.Context(), caller, peer.Address(), Job{Attempt: 1})
	_, answer := Call[string, Job](echo).Do(t.Context(), caller, peer.Address(), "text")
	for _, err := range []error{request, answer} {
		if err == nil || !strings.Contains(err.Error(), "different versions") || !strings.Contains(err.Error(), peer.Address()) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEmptyMessagesTravel(t *testing.T) {
	caller, peer := pair(t)
	const nothing Call[struct{}, Empty] = "test.nothing"
	Handle(peer, nothing, func(context.Context, struct{}) (Empty, error) { return Empty{}, nil })
	if _, err := nothing.Do(t.Context(), caller, peer.Address(), struct{}{}); err != nil {
		t.Fatal(err)
	}
}

func TestALostPeerFailsCallsAndIsDialledAgain(t *testing.T) {
	caller, peer := pair(t)
	Handle(peer, stall, func(ctx context.Context, _ Job) (Empty, error) {
		_ = peer.Close()
		<-ctx.Done()
		return Empty{}, ctx.Err()
	})
	for _, when := range []string{"in flight", "afterwards"} {
		if _, err := stall.Do(t.Context(), caller, peer.Address(), Job{}); !errors.Is(err, ErrGone) || !errors.Is(err, ErrUnreachable) {
			t.Fatalf("%s: %v", when, err)
		}
	}
	start(t, peer.Address(), peer.secret)
	if _, err := echo.Do(t.Context(), caller, peer.Address(), "back"); err != nil {
		t.Fatal(err)
	}
}

func TestABlockedHandlerHoldsUpNothingAndEndsWithItsCaller(t *testing.T) {
	caller, peer := pair(t)
	entered, left := make(chan Empty), make(chan Empty)
	Handle(peer, stall, func(ctx context.Context, _ Job) (Empty, error) {
		close(entered)
		<-ctx.Done()
		close(left)
		return Empty{}, nil
	})
	go func() { _, _ = stall.Do(t.Context(), caller, peer.Address(), Job{}) }()
	<-entered
	if _, err := echo.Do(t.Context(), caller, peer.Address(), "past"); err != nil {
		t.Fatal(err)
	}
	_ = caller.Close()
	<-left
}

func TestACallToAFrozenPeerEndsWithItsContext(t *testing.T) {
	caller, peer := pair(t)
	frozen := peer.Listener(callProtocol)
	go func() {
		for err := error(nil); err == nil; {
			_, err = frozen.Accept() // and never read
		}
	}()
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := echo.Do(ctx, caller, peer.Address(), strings.Repeat("x", 16<<20))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, ErrUnreachable) || errors.Is(err, ErrGone) {
			t.Fatal(err)
		}
	}
}

func TestStreamsFindTheirProtocol(t *testing.T) {
	caller, peer := pair(t)
	for _, protocol := range []string{"one", "two"} {
		listener := peer.Listener(protocol)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.WriteString(conn, protocol)
				_ = conn.Close()
			}
		}()
		conn, err := caller.Dial(t.Context(), listener.Addr().String(), protocol)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(conn); err != nil || string(got) != protocol {
			t.Errorf("got %q, %v from %s", got, err, protocol)
		}
		_ = listener.Close()
		if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("accept after close: %v", err)
		}
		if _, err := caller.Dial(t.Context(), peer.Address(), protocol); !errors.Is(err, ErrUnreachable) || errors.Is(err, ErrGone) {
			t.Errorf("dial after close: %v", err)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	caller, peer := pair(b)
	const call Call[Job, Verdict] = "test.small"
	Handle(peer, call, func(context.Context, Job) (Verdict, error) { return Verdict{Stale: true}, nil })
	b.ReportAllocs()
	for b.Loop() {
		if _, err := call.Do(b.Context(), caller, peer.Address(), Job{"pipeline", 7}); err != nil {
			b.Fatal(err)
		}
	}
}
