package raftstore

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/transport"
)

// clusterKey holds a copy of State.Cluster. A server that starts applies its log only once there
// is a leader, and must not take that of another cluster for its own until then.
const clusterKey = "tsalps-cluster"

// Cluster returns the id of the cluster, which it has from the first Advance on.
func (s *Store) Cluster() string {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Cluster
}

// recallCluster gives a node the cluster that the storage has been in, if any.
func (s storage) recallCluster(node *transport.Node) error {
	id, _ := s.votes.Get([]byte(clusterKey)) // It is absent or sound, since the storage has been examined.
	return node.SetCluster(string(id))
}

// clusterWatch is a store's state machine, and has a server's node join the cluster as soon as the log names one.
type clusterWatch struct {
	raft.FSM
	store *Store
	noted bool
}

func (w *clusterWatch) Apply(entry *raft.Log) any {
	defer w.note()
	return w.FSM.Apply(entry)
}

func (w *clusterWatch) Restore(stored io.ReadCloser) error {
	defer w.note()
	return w.FSM.Restore(stored)
}

// note tries again with the next entry if it fails.
func (w *clusterWatch) note() {
	if w.noted || w.store.streams == nil {
		return
	}
	if id := w.store.Cluster(); id != "" {
		w.noted = errors.Join(w.store.streams.node.SetCluster(id), w.store.storage.votes.Set([]byte(clusterKey), []byte(id))) == nil
	}
}
