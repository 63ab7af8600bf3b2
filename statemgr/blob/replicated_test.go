package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// machine is a server whose rounds of mending the test runs itself.
type machine struct {
	node   *transport.Node
	path   string
	server *Server
	mender *mender
}

type cluster struct {
	tb       testing.TB
	secret   transport.Secret
	machines []*machine
	store    Store
	now      time.Time
}

func newCluster(tb testing.TB, size int) *cluster {
	tb.Helper()
	c := &cluster{tb: tb, secret: transport.NewSecret(), now: time.Now()}
	c.store = OnServers(c.listen(), c.addresses)
	for range size {
		c.grow()
	}
	return c
}

func (c *cluster) listen() *transport.Node {
	node, err := transport.Listen(transport.Config{Address: ":0", Secret: c.secret})
	must(c.tb, err)
	c.tb.Cleanup(func() { _ = node.Close() })
	return node
}

func (c *cluster) addresses() (addresses []string) {
	for _, m := range c.machines {
		addresses = append(addresses, m.node.Address())
	}
	return addresses
}

func (c *cluster) grow() {
	// A write to the slowest server may outlast the test, which TempDir would report.
	path, err := os.MkdirTemp("", "blob")
	must(c.tb, err)
	c.tb.Cleanup(func() { _ = os.RemoveAll(path) })
	c.machines = append(c.machines, &machine{path: path})
	c.start(len(c.machines) - 1)
}

func (c *cluster) start(i int) {
	m := c.machines[i]
	var err error
	if m.node == nil {
		m.node = c.listen()
	}
	m.server, err = serve(m.node, m.path)
	must(c.tb, err)
	m.mender = newMender(m.server, newReplicated(m.node, c.addresses))
}

// stop keeps the port, so that no other test can take it.
func (c *cluster) stop(i int) {
	must(c.tb, errors.Join(c.machines[i].server.web.Close(), c.machines[i].node.Listener(protocol).Close()))
}

// freeze leaves a server that takes connections and never reads them.
func (c *cluster) freeze(i int) {
	c.stop(i)
	listener := c.machines[i].node.Listener(protocol)
	go func() {
		for err := error(nil); err == nil; {
			_, err = listener.Accept()
		}
	}()
}

// mend runs a round on the given machines, long after the last.
func (c *cluster) mend(machines ...int) {
	c.now = c.now.Add(tombstoneLifetime)
	for _, i := range machines {
		_, err := c.machines[i].mender.mend(c.tb.Context(), c.now)
		must(c.tb, err)
	}
}

// put writes blobs that hold their own names, to every server that is up.
func (c *cluster) put(names ...string) {
	for _, name := range names {
		must(c.tb, c.store.Put(c.tb.Context(), name, []byte(name)))
	}
}

// plant puts a blob on every disk, with no write left under way.
func (c *cluster) plant(name string) {
	for _, m := range c.machines {
		must(c.tb, m.server.blobs.Put(c.tb.Context(), name, seal([]byte(name))))
	}
}

func TestServersKeepTheContract(t *testing.T) {
	for _, size := range []int{1, 3} {
		testContract(t, newCluster(t, size).store)
	}
	c := newCluster(t, 3)
	c.stop(0)
	c.put("p/a", "p/b")
	must(t, c.store.Delete(t.Context(), "p/a"))
	wantNames(t, c.store, "", "p/b")
	wantBlob(t, c.store, "p/b", "p/b")
	if _, err := c.store.Get(t.Context(), "p/a", nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted blob: %v", err)
	}
	if _, err := c.store.Get(t.Context(), "p/c", nil); errors.Is(err, fs.ErrNotExist) || !errors.Is(err, transport.ErrUnreachable) {
		t.Errorf("a blob that the stopped server may have: %v", err)
	}
	if err := c.store.Put(t.Context(), "p/a", nil); !errors.Is(err, errDeleted) {
		t.Errorf("a write after the delete: %v", err)
	}
}

func TestAMajorityThatHasCaughtUpKnowsWhatIsMissing(t *testing.T) {
	for _, lose := range []func(*cluster, int){(*cluster).stop, (*cluster).freeze} {
		c := newCluster(t, 3)
		c.mend(0, 1, 2)
		lose(c, 0)
		if _, err := c.store.Get(t.Context(), "p/a", nil); !errors.Is(err, fs.ErrNotExist) {
			t.Error(err)
		}
	}
	c := newCluster(t, 1)
	c.put("p/a")
	c.stop(0)
	c.grow()
	c.grow()
	c.mend(1, 2)
	if _, err := c.store.Get(t.Context(), "p/a", nil); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("from a majority that is new: %v", err)
	}
}

func TestAMinorityIsNotEnough(t *testing.T) {
	c := newCluster(t, 3)
	c.stop(0)
	c.stop(1)
	for _, store := range []Store{c.store, newCluster(t, 0).store} {
		_, listErr := store.List(t.Context(), "")
		_, getErr := store.Get(t.Context(), "p/b", nil)
		for _, err := range []error{listErr, getErr, store.Put(t.Context(), "p/a", nil), store.Delete(t.Context(), "p/a")} {
			if !errors.Is(err, transport.ErrUnreachable) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestNothingWaitsForAFrozenServer(t *testing.T) {
	c := newCluster(t, 3)
	c.freeze(0)
	large := strings.Repeat("x", 16<<20)
	ctx, cancel := context.WithTimeout(t.Context(), answerTimeout-time.Second)
	defer cancel()
	must(t, c.store.Put(ctx, "p/a", []byte(large)))
	wantBlob(t, c.store, "p/a", large)
	wantNames(t, c.store, "", "p/a")
	must(t, errors.Join(c.store.Delete(ctx, "p/a"), ctx.Err()))

	c.freeze(1)
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := c.store.Put(ctx, "p/b", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with two frozen: %v", err)
	}
}

func TestDamagedCopiesArePassedOver(t *testing.T) {
	c := newCluster(t, 3)
	c.plant("p/a")
	for i, damage := range []string{"", "p/b" + string(sealOf([]byte("p/a")))} {
		must(t, os.WriteFile(c.machines[i].server.blobs.path("p/a"), []byte(damage), 0o600))
	}
	wantBlob(t, c.store, "p/a", "p/a")
	c.grow()
	c.mend(3)
	wantBlob(t, c.machines[3].server.blobs, "p/a", string(seal([]byte("p/a"))))
	for _, m := range c.machines[2:] {
		must(t, os.Remove(m.server.blobs.path("p/a")))
	}
	if _, err := c.store.Get(t.Context(), "p/a", nil); !errors.Is(err, errDamaged) {
		t.Errorf("with no sound copy: %v", err)
	}
}

func TestAServerThatWasDownCatchesUp(t *testing.T) {
	c := newCluster(t, 3)
	c.plant("p/kept")
	c.plant("p/old")
	c.stop(2)
	c.mend(0, 1)
	c.put("p/brief", "p/new")
	must(t, errors.Join(c.store.Delete(t.Context(), "p/old"), c.store.Delete(t.Context(), "p/brief")))
	c.mend(0, 1)
	c.mend(0, 1)
	wantNames(t, c.machines[0].server.tombstones, "", "p/old")

	c.start(2)
	wantNames(t, c.store, "p/old")
	for range 3 {
		c.mend(0, 1, 2)
	}
	for _, m := range c.machines {
		wantNames(t, m.server.blobs, "", "p/kept", "p/new")
		wantNames(t, m.server.tombstones, "")
	}
}

func TestGrowingFromOneServerSurvivesItsLoss(t *testing.T) {
	c := newCluster(t, 1)
	c.put("p/a", "q/b")
	c.grow()
	c.grow()
	wantBlob(t, c.store, "p/a", "p/a")
	c.mend(0, 1, 2)
	c.stop(0)
	wantNames(t, c.store, "", "p/a", "q/b")
	wantBlob(t, c.store, "q/b", "q/b")
}

func TestServeCatchesUpByItself(t *testing.T) {
	c := newCluster(t, 1)
	c.put("p/a")
	node := c.listen()
	servers := append(c.addresses(), node.Address())
	server, err := Serve(node, t.TempDir(), func() []string { return slices.Clone(servers) }, slog.New(slog.DiscardHandler))
	must(t, err)
	for deadline := time.Now().Add(time.Minute); !exists(server.blobs.path("p/a")) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	must(t, server.Close())
	wantNames(t, server.blobs, "", "p/a")
}

func BenchmarkServers(b *testing.B) {
	for _, size := range []int{1 << 10, 1 << 20, 64 << 20} {
		store, data := newCluster(b, 3).store, make([]byte, size)
		b.Run(fmt.Sprint("put/", size), func(b *testing.B) {
			for b.Loop() {
				must(b, store.Put(b.Context(), "p/a", data))
			}
		})
		b.Run(fmt.Sprint("get/", size), func(b *testing.B) {
			for b.Loop() {
				_, err := store.Get(b.Context(), "p/a", nil)
				must(b, err)
			}
		})
	}
}
