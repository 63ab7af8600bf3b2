package cluster

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// founder starts a server that does not join, and so stays in no cluster until it starts one.
func (w *world) founder(node *transport.Node, founders ...string) *Controller {
	s := &server{name: "founder"}
	store := must(raftstore.OpenMember(raftstore.Config{Name: s.name, Directory: w.TempDir(), Node: node, Joining: true}))(w)
	s.Controller = must(Start(Config{Node: node, Store: store, Founders: founders, Log: slog.New(slog.DiscardHandler)}))(w)
	w.servers = append(w.servers, s)
	return s.Controller
}

func TestTheFirstFounderStartsNoClusterUnlessAllSayThatTheyAreInNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 0, 0)
	member, gone, fresh := w.addresses()[0], w.listen(), w.founder(w.listen()).node.Address()
	w.check(gone.Close())
	for name, c := range map[string]struct {
		others []string
		founds bool
	}{
		"all fresh":       {[]string{fresh}, true},
		"a member":        {[]string{fresh, member}, false},
		"one down":        {[]string{fresh, gone.Address()}, false},
		"one for another": {[]string{fresh, fresh}, false},
	} {
		node := w.listen()
		first := w.founder(node, append([]string{node.Address()}, c.others...)...)
		if err := first.bootstrap(t.Context()); first.membership().Member != c.founds {
			t.Errorf("%s: %+v, %v", name, first.membership(), err)
		}
	}
}

func TestFoundersThatEachComeFirstStartNoCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, 0, 0)
	a, b := w.listen(), w.listen()
	for _, first := range []*Controller{w.founder(a, a.Address(), b.Address()), w.founder(b, b.Address(), a.Address())} {
		err := first.bootstrap(t.Context())
		if err == nil || !strings.Contains(err.Error(), "same order") || first.membership().Member {
			t.Errorf("%+v, %v", first.membership(), err)
		}
	}
}

func TestAnEmptiedServerThatFoundsAClusterIsToldOfItsOldOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, 0, 0)
	survivor, emptied := w.servers[0], w.servers[1]
	w.kill(emptied)
	node := must(transport.Listen(transport.Config{Address: emptied.node.Address(), Secret: w.secret}))(t)
	store := must(raftstore.OpenMember(raftstore.Config{Name: emptied.name, Directory: t.TempDir(), Node: node}))(t)
	rival := must(Start(Config{Node: node, Store: store, Log: slog.New(slog.DiscardHandler)}))(t)
	w.servers = append(w.servers, &server{Controller: rival})
	w.eventually("it is refused", func() bool { return len(rival.Refused()) > 0 })
	if err := <-rival.Refused(); !strings.Contains(err.Error(), "--join "+survivor.node.Address()) || len(survivor.Refused()) > 0 {
		t.Errorf("got %v, or the survivor is refused too", err)
	}
}

func TestAWorkerThatHasHeardALaterClusterIsToldAllAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	w.run(1)
	worker, foreign := w.workers["w1"], uint64(time.Now().Add(time.Hour).UnixMicro())
	worker.set(func(s *script) { s.heard = foreign })
	w.eventually("it gets a whole roll that it would take", func() bool {
		_, _ = transport.Register.Do(t.Context(), worker.node, w.addresses()[0], worker.self) // A worker keeps trying.
		roll := worker.read().roll
		return roll.Index > foreign && roll.Since == 0 && len(roll.Attempts) == 1
	})
}
