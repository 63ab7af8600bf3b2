package depot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// memoryStore is a blob.Store that needs no disk, and counts what it is given.
type memoryStore struct {
	blobs   sync.Map
	written atomic.Int64
}

var _ blob.Store = (*memoryStore)(nil)

func (m *memoryStore) Put(_ context.Context, name string, data []byte) error {
	m.blobs.Store(name, data)
	m.written.Add(int64(len(data)))
	return nil
}

func (m *memoryStore) Get(_ context.Context, name string, check func([]byte) error) ([]byte, error) {
	data, ok := m.blobs.Load(name)
	if !ok {
		return nil, os.ErrNotExist
	}
	return data.([]byte), check(data.([]byte))
}

func (m *memoryStore) List(_ context.Context, prefix string) (names []string, _ error) {
	for name := range m.blobs.Range {
		if strings.HasPrefix(name.(string), prefix) {
			names = append(names, name.(string))
		}
	}
	return names, nil
}

func (m *memoryStore) Delete(_ context.Context, name string) error {
	m.blobs.Delete(name)
	return nil
}

// job drives a depot as a group does.
type job struct {
	*Depot
	t *testing.T
	// store is nil for a run with no checkpoints.
	store  *memoryStore
	resume connector.Resume
	disk   *filesink.Disk
}

func startJob(t *testing.T, id string, store *memoryStore) *job {
	t.Helper()
	j := &job{t: t, store: store}
	if store != nil {
		j.resume.Pipeline = id
	}
	j.restart()
	t.Cleanup(func() { j.Abort() })
	return j
}

// restart goes on from the last checkpoint, with no members.
func (j *job) restart() {
	j.t.Helper()
	if j.Depot != nil {
		j.Abort()
	}
	// The tests kill no machine, so they need no disk's time.
	options := Options{Insist: func(try func() error) error { return try() }, Hurry: func() {}, Settle: func() error { return nil }}
	if j.resume.Attempt++; j.store != nil {
		options.Store, j.disk = j.store, new(filesink.Disk)
	}
	var err error
	j.Depot, err = Open(j.t.Context(), options, j.resume)
	brokertest.Check(j.t, err)
}

func (j *job) write(member uint64, rows ...string) {
	j.t.Helper()
	run, _ := AppendRows(nil, member, 0, func(run []byte) ([]byte, int) { return append(run, lines(rows...)...), len(rows) })
	brokertest.Check(j.t, j.Write(run))
}

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

// save takes a checkpoint and does not tell the depot that it counts.
func (j *job) save() {
	j.t.Helper()
	state, err := j.Seal()
	brokertest.Check(j.t, errors.Join(err, j.Sync()))
	j.resume.State = state
}

func (j *job) checkpoint() {
	j.t.Helper()
	j.save()
	brokertest.Check(j.t, j.Commit())
}

func (j *job) until(what string, holds func() bool) {
	j.t.Helper()
	brokertest.Await(j.t, what, func() bool {
		j.checkpoint()
		return holds()
	})
}

// atRest reports whether another checkpoint would change nothing.
func (j *job) atRest() bool {
	j.lock.Lock()
	defer j.lock.Unlock()
	return !j.index.changed && len(j.waiting.all)+len(j.orphans.all)+j.pages.looseBytes == 0
}

func (j *job) lanesWithRows() int {
	j.lock.Lock()
	defer j.lock.Unlock()
	return len(j.nonEmpty)
}

func (j *job) finish() {
	j.t.Helper()
	if j.store != nil {
		j.until("all has arrived", func() bool { return j.Drain(true) })
	}
	brokertest.Check(j.t, j.Conclude(true))
	j.checkpoint()
	brokertest.Check(j.t, j.Close())
}

// local is a plain file, or else a directory or an archive.
func (j *job) local(url string) Destination {
	envelope, resume, disk := &format.Envelope{}, j.resume, j.disk
	kind := &Kind{Delivery: Staged, Exclusive: true, Expected: true, Costly: true, Limiter: "disk", AtOnce: 2}
	if filesink.CanPatch(url) {
		kind.Delivery, kind.Costly = Replayed, false
	}
	return Destination{Kind: kind, Key: url, Open: func(_ context.Context, from Opening) (connector.Sink, error) {
		existing, resume := file.Replace, resume
		if resume.State = from.State; from.Continued {
			existing = file.Append
		}
		if kind.Delivery == Replayed {
			return filesink.Patch(url, envelope, existing, disk, from.State, from.Owed)
		}
		return filesink.Create(url, *envelope, existing, resume)
	}}
}

func contentOf(url string) (text string) {
	paths := []string{url}
	if strings.HasSuffix(url, "/") {
		paths, _ = filepath.Glob(url + "part-*")
	}
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		text += string(content)
	}
	return text
}

var errDown = errors.New("it is down")

// peer is a Prompt destination that waits while it is down.
type peer struct {
	connector.Immediate
	connector.Health
	name string
	down atomic.Bool
	lock sync.Mutex
	text strings.Builder
}

func newPeer(name string, down bool) *peer {
	p := &peer{name: name}
	p.down.Store(down)
	return p
}

func (p *peer) destination() Destination {
	return Destination{Kind: new(Kind), Key: p.name, Open: func(ctx context.Context, _ Opening) (connector.Sink, error) {
		return connection{p, ctx}, nil
	}}
}

func (p *peer) got() string {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.text.String()
}

type connection struct {
	*peer
	ctx context.Context
}

func (c connection) Write(rows []byte) error {
	return c.Insist(c.ctx, func() error {
		if c.down.Load() {
			return errDown
		}
		c.lock.Lock()
		defer c.lock.Unlock()
		_, err := c.text.Write(rows)
		return err
	})
}

func (connection) Close() error { return nil }
func (connection) Abort()       {}

func numbered(prefix string, from, to int) (rows []string) {
	for n := from; n < to; n++ {
		rows = append(rows, fmt.Sprint(prefix, n))
	}
	return rows
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.300q, want %.300q", fmt.Sprint(got), fmt.Sprint(want))
	}
}
