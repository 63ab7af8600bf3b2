package transport

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"
)

const testCall Call[Empty, Empty] = "test.call"

// answering returns two nodes, of which the second answers testCall.
func answering(t *testing.T) (caller, peer *Node) {
	t.Helper()
	caller, peer = pair(t)
	Handle(peer, testCall, func(_ context.Context, none Empty) (Empty, error) { return none, nil })
	return caller, peer
}

func TestNodesSpeakUnlessTheirClustersOrProtocolsDiffer(t *testing.T) {
	for _, c := range []struct {
		peer Peer
		want error
		says string
	}{
		{Peer{Cluster: "a", version: protocolVersion}, nil, ""},
		{Peer{version: protocolVersion}, nil, ""},
		{Peer{}, nil, ""}, // One of the first releases.
		{Peer{Cluster: "b", version: protocolVersion}, ErrOtherCluster, "another cluster, b, and this process to a"},
		{Peer{Cluster: "a", version: "99"}, ErrOtherProtocol, "protocol 99, and this process " + protocolVersion},
	} {
		caller, peer := answering(t)
		// The peer would take the caller, so that what is seen is the caller's own verdict.
		id, err := newIdentity(peer.secret, c.peer)
		if err := errors.Join(err, caller.SetCluster("a")); err != nil {
			t.Fatal(err)
		}
		id.self = caller.identity.Load().self
		peer.identity.Store(&id)
		_, err = testCall.Do(t.Context(), caller, peer.Address(), Empty{})
		if !errors.Is(err, c.want) || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v, want %q", c.peer, err, c.says)
		}
	}
}

func TestANodeThatJoinsAClusterHangsUpOnTheOthers(t *testing.T) {
	caller, peer := answering(t)
	if err := caller.SetCluster("a"); err != nil {
		t.Fatal(err)
	}
	if _, err := testCall.Do(t.Context(), caller, peer.Address(), Empty{}); err != nil {
		t.Fatal(err)
	}
	link := caller.linkTo(route{address: peer.Address()})
	if err := errors.Join(peer.SetCluster("b"), peer.SetCluster("a")); err != nil {
		t.Fatal(err)
	}
	<-link.life.Done()
	if _, err := testCall.Do(t.Context(), caller, peer.Address(), Empty{}); !errors.Is(err, ErrOtherCluster) {
		t.Errorf("got %v", err)
	}
}

// A server that has lost its disk may wait for hours, while the others dial it many times a second.
func TestANodeThatHasYetToJoinKeepsNoClosedConnection(t *testing.T) {
	caller, peer := pair(t)
	if err := peer.SetCluster("a"); err != nil {
		t.Fatal(err)
	}
	conn, err := caller.Dial(t.Context(), peer.Address(), callProtocol)
	if err != nil {
		t.Fatal(err)
	}
	raw := weak.Make(conn.(stream).NetConn().(*socket))
	if err := conn.Close(); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); raw.Value() != nil; runtime.GC() {
		if time.Since(began) > time.Minute {
			t.Fatal("the connection is still in memory")
		}
	}
}
