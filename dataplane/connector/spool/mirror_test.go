package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// memoryStore is a blob.Store that takes no writes while it is out.
type memoryStore struct {
	sync.Mutex
	blobs map[string][]byte
	out   error
}

func (m *memoryStore) Put(_ context.Context, name string, data []byte) error {
	m.Lock()
	defer m.Unlock()
	if m.out == nil {
		m.blobs[name] = slices.Clone(data)
	}
	return m.out
}

func (m *memoryStore) Get(_ context.Context, name string, check func([]byte) error) ([]byte, error) {
	m.Lock()
	defer m.Unlock()
	if data, found := m.blobs[name]; found {
		return data, check(data)
	}
	return nil, fs.ErrNotExist
}

func (m *memoryStore) List(_ context.Context, prefix string) ([]string, error) {
	m.Lock()
	defer m.Unlock()
	names := slices.Sorted(maps.Keys(m.blobs))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}

func (m *memoryStore) Delete(_ context.Context, name string) error {
	m.Lock()
	defer m.Unlock()
	delete(m.blobs, name)
	return nil
}

func (m *memoryStore) setOut(cause error) {
	m.Lock()
	defer m.Unlock()
	m.out = cause
}

func (w *worker) useStore() *memoryStore {
	store := &memoryStore{blobs: map[string][]byte{}}
	w.copies = Copies{Store: store, Acknowledged: true}
	return store
}

// peer returns another worker, with a disk and a source of its own, to which the next attempt goes.
func (w *worker) peer() *worker {
	other := &worker{T: w.T, tap: newTap(), set: NewSet(w.TempDir()), attempt: w.attempt, copies: w.copies}
	w.Cleanup(func() { w.must(other.set.Close()) })
	return other
}

// takeOver opens the spool, and waits until earlier attempts are shut out.
func (w *worker) takeOver(state []byte) *Reader {
	w.Helper()
	defer time.Sleep(2 * lease)
	return w.open("in", state)
}

func TestEveryLineComesOnceThroughMovesBetweenWorkers(t *testing.T) {
	onWorker(t, func(w *worker) {
		store, random := w.useStore(), rand.New(rand.NewPCG(2, 0))
		workers := []*worker{w.peer(), w.peer(), w.peer()}
		var state []byte
		var sent, read, checkpointed int64
		w = workers[0]
		r := w.takeOver(nil)
		for read < 300 {
			switch dice := random.IntN(40); {
			case dice < 6 && sent < 300:
				w.send(fmt.Sprintf("%d\n%d\n%d\n", sent, sent+1, sent+2))
				sent += 3
			case dice < 9:
				state, _ = r.Position()
				if checkpointed = read; dice < 8 {
					r.Release(state)
				}
			case dice < 12:
				w.must(w.set.Close())
				if w.set = NewSet(w.set.directory); dice == 11 {
					w.must(os.RemoveAll(w.set.directory))
				}
				next := workers[random.IntN(len(workers))]
				w, next.attempt = next, w.attempt
				r, read = w.takeOver(state), checkpointed
			default:
				next := w.readNumbers(r, read, 1+random.IntN(12))
				if next == read && read < sent {
					w.Fatalf("lines %d to %d are lost", read, sent)
				}
				read = next
			}
		}
		if r.Release(w.expect(r, "")); len(store.blobs) != 1 {
			w.Fatalf("more than a claim is left: %q", slices.Collect(maps.Keys(store.blobs)))
		}
	})
}

func TestAnAttemptThatWakesAcceptsNothingThatItsSuccessorMissed(t *testing.T) {
	onWorker(t, func(w *worker) {
		w.useStore()
		stale, successor := w.open("in", nil), w.peer()
		synctest.Wait()
		r := successor.open("in", nil)
		synctest.Wait()
		w.send("within the lease\n")
		time.Sleep(2 * lease)
		w.send("too late\n")
		if chunk, err := stale.Read(w.Context(), nil); err != nil || string(chunk.Text) != "within the lease\n" {
			w.Fatalf("got %q and %v", chunk.Text, err)
		}
		if _, err := stale.Read(w.Context(), nil); !errors.Is(err, errTakenOver) || len(w.accepting) > 0 {
			w.Fatalf("got %v", err)
		}
		successor.send("new\n")
		successor.expect(r, "within the lease\nnew\n")
		last := successor.peer()
		last.expect(last.takeOver(nil), "within the lease\nnew\n")
	})
}

func TestTheSourceIsNotReadAgainWhileTheStoreIsOut(t *testing.T) {
	onWorker(t, func(w *worker) {
		store, outage := w.useStore(), errors.New("out")
		r := w.takeOver(nil)
		store.setOut(outage)
		w.send("a\n")
		w.send("b\n")
		if w.expect(r, ""); len(w.texts) != 1 || !errors.Is(r.Trouble().Cause, outage) {
			w.Fatalf("%d texts wait, and the trouble is %v", len(w.texts), r.Trouble())
		}
		store.setOut(nil)
		time.Sleep(time.Minute)
		w.expect(r, "a\nb\n")
		store.setOut(outage)
		w.send("no stop waits for this\n")
	})
}

func TestAJournalWithNoCopiesIsCheckpointedBeforeMoreIsAccepted(t *testing.T) {
	onWorker(t, func(w *worker) {
		// An earlier release counted the records of each journal from 0.
		foreign, err := connector.EncodeState(positionFormat, position{Spool: "elsewhere", Records: 5})
		w.must(err)
		w.open("in", nil)
		w.send("a\n")
		w.must(os.WriteFile(w.set.spools[name{"p", "in"}].journal.path(originFile), append(foreign, '\n'), fileMode))
		w.restart()
		w.useStore()
		r := w.takeOver(foreign)
		w.send("b\n")
		state := w.expect(r, "a\n")
		r.Release(state)
		time.Sleep(time.Second)
		next := w.peer()
		next.expect(next.takeOver(state), "b\n")
	})
}

func TestADamagedRunIsNamed(t *testing.T) {
	onWorker(t, func(w *worker) {
		store := w.useStore()
		w.takeOver(nil)
		w.send("a\n")
		name := slices.Max(slices.Collect(maps.Keys(store.blobs)))
		w.must(store.Put(w.Context(), name, []byte("cut")))
		_, err := w.peer().takeOver(nil).Read(w.Context(), nil)
		if !errors.Is(err, errDamaged) || !strings.Contains(err.Error(), name) {
			w.Fatalf("got %v", err)
		}
	})
}
