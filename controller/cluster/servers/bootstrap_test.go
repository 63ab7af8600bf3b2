package servers

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func listen(t *testing.T, secret transport.Secret) *transport.Node {
	t.Helper()
	node, err := transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close() })
	return node
}

// founder starts a server that does not join, and so stays in no cluster until it starts one.
func founder(t *testing.T, node *transport.Node, directory string, founders ...string) *Group {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	store, err := raftstore.OpenMember(raftstore.Config{Name: "founder", Directory: directory, Node: node, Joining: true, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	g := NewGroup(Config{Node: node, Store: store, Join: founders, Bootstrap: len(founders) > 0, Log: log})
	g.Serve()
	return g
}

func TestTheFirstFounderStartsNoClusterUnlessAllSayThatTheyAreInNone(t *testing.T) {
	t.Parallel()
	secret := transport.NewSecret()
	member, gone, fresh := listen(t, secret), listen(t, secret), listen(t, secret)
	founder(t, fresh, t.TempDir())
	if err := errors.Join(founder(t, member, t.TempDir()).store.Found(), gone.Close()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		others []string
		founds bool
	}{
		"all fresh":       {[]string{fresh.Address()}, true},
		"a member":        {[]string{fresh.Address(), member.Address()}, false},
		"one down":        {[]string{fresh.Address(), gone.Address()}, false},
		"one for another": {[]string{fresh.Address(), fresh.Address()}, false},
	} {
		node := listen(t, secret)
		first := founder(t, node, t.TempDir(), append([]string{node.Address()}, c.others...)...)
		if err := first.bootstrap(t.Context()); first.membership().Member != c.founds {
			t.Errorf("%s: %+v, %v", name, first.membership(), err)
		}
	}
}

func TestFoundersThatEachComeFirstStartNoCluster(t *testing.T) {
	t.Parallel()
	secret := transport.NewSecret()
	a, b := listen(t, secret), listen(t, secret)
	for _, first := range []*Group{
		founder(t, a, t.TempDir(), a.Address(), b.Address()), founder(t, b, t.TempDir(), b.Address(), a.Address()),
	} {
		err := first.bootstrap(t.Context())
		if err == nil || !strings.Contains(err.Error(), "same order") || first.membership().Member {
			t.Errorf("%+v, %v", first.membership(), err)
		}
	}
}

func TestAFounderWithADamagedLogStartsNoEmptyCluster(t *testing.T) {
	t.Parallel()
	node, directory := listen(t, transport.NewSecret()), filepath.Join(t.TempDir(), "raft")
	if err := os.MkdirAll(filepath.Join(directory, "snapshots"), 0o700); err != nil { // Its log is gone.
		t.Fatal(err)
	}
	g := founder(t, node, directory, node.Address())
	if err := g.bootstrap(t.Context()); err != nil || len(g.store.Servers()) > 0 {
		t.Errorf("it has founded %+v: %v", g.store.Servers(), err)
	}
}
