package cluster

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/tsalps/tsalps/raftstore"
)

func TestAFounderWithADamagedLogStartsNoEmptyCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, 0, 0)
	node, directory, log := w.listen(), filepath.Join(t.TempDir(), "raft"), slog.New(slog.DiscardHandler)
	w.check(os.MkdirAll(filepath.Join(directory, "snapshots"), 0o700)) // Its log is gone.
	store := must(raftstore.OpenMember(raftstore.Config{Name: "s1", Directory: directory, Node: node, Joining: true, Log: log}))(w)
	founder := must(Start(Config{Node: node, Store: store, Founders: []string{node.Address()}, Log: log}))(w)
	w.servers = append(w.servers, &server{name: "s1", Controller: founder})
	if w.check(founder.bootstrap(t.Context())); len(store.Servers()) > 0 {
		t.Errorf("it has founded %+v", store.Servers())
	}
}
