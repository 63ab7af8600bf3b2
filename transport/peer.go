package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"strings"
)

// protocolVersion covers all that nodes send each other but HTTP: calls, Raft, blobs, and the batches and orders of a job.
// Raise it when the last release would misread any of that, which a new field or call does not cause.
// Users must then stop the whole cluster to upgrade.
const protocolVersion = "1"

// Why two nodes that share a secret have nothing to do with each other.
var (
	ErrOtherCluster  = errors.New("it belongs to another cluster")
	ErrOtherProtocol = errors.New("it runs a release that cannot work with this one")
)

// TurnedAway reports whether a call or a dial has met a process that will never work with this one.
// That need not be the end of this one: a stranger may just have taken the port of a server that is down.
func TurnedAway(err error) bool {
	return errors.Is(err, ErrWrongSecret) || errors.Is(err, ErrOtherCluster) || errors.Is(err, ErrOtherProtocol)
}

// Peer is what a node says of itself in its certificate.
type Peer struct {
	// Cluster is an id. It is empty in a node that has yet to join one, which any cluster may then reach.
	Cluster string
	Address string
	version string
}

func (p Peer) subject() pkix.Name {
	return pkix.Name{CommonName: p.Address, Organization: []string{p.Cluster}, SerialNumber: p.version}
}

// peerOf needs a handshake that is complete. The first releases have blank certificates, and speak version 1.
func peerOf(conn *tls.Conn) Peer {
	subject := conn.ConnectionState().PeerCertificates[0].Subject
	return Peer{
		Cluster: strings.Join(subject.Organization, ""), Address: subject.CommonName, version: cmp.Or(subject.SerialNumber, "1"),
	}
}

// Cluster returns the id of the node's cluster, or "" before SetCluster.
func (n *Node) Cluster() string { return n.identity.Load().self.Cluster }

// SetCluster makes the node one of a cluster for the rest of its life, unless it is in one already. From then on it has
// no calls or streams with the nodes of others. It still answers HTTP, since commands belong to no cluster.
func (n *Node) SetCluster(id string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	self := n.identity.Load().self
	if self.Cluster != "" || id == "" {
		return nil
	}
	self.Cluster = id
	if err := n.present(self); err != nil {
		return err
	}
	close(n.joined)
	return nil
}

// present has the node say self in its handshakes from now on.
func (n *Node) present(self Peer) error {
	id, err := newIdentity(n.secret, self)
	if err == nil {
		n.identity.Store(&id)
	}
	return err
}

// vet says why the node may not use a connection. Both ends call it after the handshake, so each can tell its user.
func (n *Node) vet(conn *tls.Conn) error {
	switch self, peer := n.identity.Load().self, peerOf(conn); {
	case peer.Cluster != self.Cluster && peer.Cluster != "" && self.Cluster != "":
		return fmt.Errorf("%w, %s, and this process to %s", ErrOtherCluster, peer.Cluster, self.Cluster)
	case peer.version != self.version:
		return fmt.Errorf("%w: it speaks protocol %s, and this process %s; stop all servers and workers, and start them on one release",
			ErrOtherProtocol, peer.version, self.version)
	case peer.Cluster != "" && self.Cluster == "":
		go n.hangUpUnlessItJoins(peer.Cluster, conn.NetConn().(*socket))
	}
	return nil
}

func (n *Node) hangUpUnlessItJoins(cluster string, raw *socket) {
	select {
	case <-n.joined:
		if n.Cluster() != cluster {
			_ = raw.Close()
		}
	case <-raw.life.Done():
	}
}

// HandleUnserved has the node tell of each process that has the secret, and dials it for a protocol that has no Listener.
func (n *Node) HandleUnserved(handler func(protocol string, from Peer)) { n.unserved.Store(&handler) }
