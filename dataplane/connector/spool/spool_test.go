package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// tap is a source that accepts the texts that a test has queued.
type tap struct {
	connector.Unpositioned
	texts chan string
	// accepting holds a token while it is open.
	accepting chan struct{}
}

func newTap() tap { return tap{texts: make(chan string, 1000), accepting: make(chan struct{}, 1)} }

func (t tap) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	select {
	case text := <-t.texts:
		lines := strings.Count(text, "\n")
		return connector.Chunk{Text: connector.Place(buffer, []byte(text)), Lines: lines, Name: "tap", FirstLine: 1}, nil
	case <-ctx.Done():
		return connector.Chunk{}, ctx.Err()
	}
}

func (tap) Demand() connector.Demand { return connector.Demand{Unknown: true} }

func (t tap) Close() error {
	<-t.accepting
	return nil
}

// worker is one process with one spooled source.
type worker struct {
	*testing.T
	tap
	set     *Set
	attempt uint64
	copies  Copies
}

func onWorker(t *testing.T, scenario func(w *worker)) {
	t.Helper()
	directory := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := &worker{T: t, tap: newTap(), set: NewSet(directory)}
		w.restart()
		defer func() { w.must(w.set.Close()) }()
		scenario(w)
	})
}

func (w *worker) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *worker) restart() {
	w.must(w.set.Close())
	w.set = NewSet(w.set.directory)
	w.set.limits = limits{spoolBytes: 2000, segmentBytes: 200}
}

func (w *worker) open(key string, state []byte) *Reader {
	w.Helper()
	w.attempt++
	resume := connector.Resume{Pipeline: "p", Attempt: w.attempt, State: state}
	source, err := w.set.Open(resume, key, w.copies, func() (connector.Source, error) {
		if key != "in" {
			return tap{accepting: closed()}, nil
		}
		w.accepting <- struct{}{}
		return w.tap, nil
	})
	w.must(err)
	w.Cleanup(func() { w.must(source.Close()) })
	return source.(*Reader)
}

func closed() chan struct{} {
	channel := make(chan struct{})
	close(channel)
	return channel
}

func (w *worker) send(text string) {
	w.texts <- text
	if w.copies.Store != nil {
		time.Sleep(longestGather)
	}
	synctest.Wait()
}

// expect reads until the reader has caught up, and returns its position.
func (w *worker) expect(r connector.Source, want string) []byte {
	w.Helper()
	var got []byte
	for more := true; more; {
		chunk, err := r.Read(w.Context(), make([]byte, 64))
		w.must(err)
		got, more = append(got, chunk.Text...), len(chunk.Text) > 0
	}
	if string(got) != want {
		w.Fatalf("got %q, want %q", got, want)
	}
	state, err := r.Position()
	w.must(err)
	return state
}

func (w *worker) segments() []string {
	paths, _ := filepath.Glob(filepath.Join(w.set.directory, "p", "*", "*"+segmentExtension))
	return paths
}

// readNumbers reads one chunk, which must go on from the number next, and returns the number after it.
func (w *worker) readNumbers(r *Reader, next int64, room int) int64 {
	w.Helper()
	chunk, err := r.Read(w.Context(), make([]byte, room))
	w.must(err)
	for line := range strings.Lines(string(chunk.Text)) {
		if line != fmt.Sprintln(next) || chunk.FirstLine != next%3+1 || chunk.Arrival.After(time.Now()) {
			w.Fatalf("got %+v, want line %d", chunk, next)
		}
		next, chunk.FirstLine = next+1, chunk.FirstLine+1
	}
	return next
}

func TestEveryLineComesOnceThroughFailedAttemptsAndRestarts(t *testing.T) {
	onWorker(t, func(w *worker) {
		random := rand.New(rand.NewPCG(1, 0))
		var state []byte
		var sent, read, checkpointed int64
		for r := w.open("in", nil); read < 3000; {
			switch dice := random.IntN(40); {
			case dice < 6:
				w.send(fmt.Sprintf("%d\n%d\n%d\n", sent, sent+1, sent+2))
				sent += 3
			case dice < 10:
				state, _ = r.Position()
				if checkpointed = read; dice < 9 {
					r.Release(state)
				}
			case dice < 12:
				if dice == 11 {
					w.restart()
				}
				r, read = w.open("in", state), checkpointed
			default:
				read = w.readNumbers(r, read, 1+random.IntN(12))
			}
			synctest.Wait()
			if want := sent - 3*int64(len(w.texts)) - read; r.Demand().Backlog != want {
				w.Fatalf("got %+v, want a backlog of %d", r.Demand(), want)
			}
		}
	})
}

func TestAnArrivalIsWhenTheSpoolAccepted(t *testing.T) {
	onWorker(t, func(w *worker) {
		w.open("in", nil)
		w.send("a\n")
		time.Sleep(time.Minute)
		if chunk, err := w.open("in", nil).Read(w.Context(), nil); err != nil || time.Since(chunk.Arrival) != time.Minute {
			w.Fatalf("got %+v, %v", chunk, err)
		}
	})
}

func TestAFullSpoolStopsAcceptingUntilARelease(t *testing.T) {
	onWorker(t, func(w *worker) {
		r, line := w.open("in", nil), strings.Repeat("x", 999)+"\n"
		for range 3 {
			w.send(line)
		}
		if demand := r.Demand(); demand != (connector.Demand{Arrived: 2, Backlog: 2}) {
			w.Fatalf("got %+v", demand)
		}
		r.Release(w.expect(r, line+line))
		r.Release(w.expect(r, line))
		if len(w.segments()) != 1 {
			w.Fatalf("kept %q", w.segments())
		}
	})
}

func TestAFrameThatAKillCutShortIsDropped(t *testing.T) {
	onWorker(t, func(w *worker) {
		w.open("in", nil)
		w.send("a\n")
		w.send("torn\n")
		w.restart()
		path := w.segments()[0]
		stored, err := os.ReadFile(path)
		w.must(errors.Join(err, os.Truncate(path, int64(len(stored)-2))))
		r := w.open("in", nil)
		w.send("b\n")
		w.expect(r, "a\nb\n")

		stored[len(stored)/3]++
		w.must(os.WriteFile(path, stored, fileMode))
		if _, err := w.open("in", nil).Read(w.Context(), nil); !errors.Is(err, errDamaged) {
			w.Fatalf("got %v", err)
		}
	})
}

func TestAnotherWorkersPositionStartsAfreshOnce(t *testing.T) {
	onWorker(t, func(w *worker) {
		foreign, err := connector.EncodeState(positionFormat, position{Spool: "elsewhere", Offset: 77, Records: 5})
		w.must(err)
		w.open("in", nil)
		w.send("of an earlier stay\n")
		stale := w.open("in", foreign)
		w.send("a\n")
		w.restart()
		w.expect(w.open("in", foreign), "a\n")
		if _, err := stale.Read(w.Context(), nil); err == nil || errors.Is(err, io.EOF) {
			w.Fatalf("a stale reader got %v", err)
		}
	})
}

func TestDrainEndsAfterWhatIsSpooled(t *testing.T) {
	onWorker(t, func(w *worker) {
		stale, r := w.open("in", nil), w.open("in", nil)
		stale.Drain()
		w.send("a\n")
		r.Drain()
		chunk, err := r.Read(w.Context(), make([]byte, 8))
		w.must(err)
		if _, err := r.Read(w.Context(), nil); string(chunk.Text) != "a\n" || !errors.Is(err, io.EOF) || len(w.accepting) > 0 {
			w.Fatalf("got %q and %v", chunk.Text, err)
		}
		state, _ := r.Position()
		r = w.open("in", state)
		w.send("b\n")
		w.expect(r, "b\n")
	})
}

func TestKeepStopsAndDeletes(t *testing.T) {
	onWorker(t, func(w *worker) {
		r := w.open("in", nil)
		w.must(r.Close())
		w.set.Keep(func(string) (bool, bool) { return true, true })
		w.send("a\n")
		w.set.Keep(func(string) (bool, bool) { return true, false })
		if len(w.accepting) > 0 {
			w.Fatal("it still accepts")
		}
		w.expect(w.open("in", nil), "a\n")
		w.restart()
		w.set.Keep(func(id string) (bool, bool) { return id != "p", false })
		if len(w.segments()) > 0 {
			w.Fatalf("kept %q", w.segments())
		}
	})
}

func TestTheSpoolOfARemovedStepGoesAtTheNextCheckpoint(t *testing.T) {
	onWorker(t, func(w *worker) {
		w.open("in", nil)
		r := w.open("other", nil)
		r.Release(w.expect(r, ""))
		if len(w.accepting) > 0 || len(w.segments()) != 1 {
			w.Fatalf("kept %q", w.segments())
		}
	})
}

func FuzzReadFrame(f *testing.F) {
	whole, _ := appendFrame(nil, connector.Chunk{Text: []byte("a\n"), Name: "n", Unreadable: "why"}, 7)
	f.Add(whole)
	f.Fuzz(func(t *testing.T, stored []byte) {
		read, err := readFrame(strings.NewReader(string(stored)), 0, new([]byte))
		if err != nil {
			return
		}
		if again, _ := appendFrame(nil, read.chunk, read.before); string(again) != string(stored[:read.size]) {
			t.Fatalf("%q came back as %q", stored, again)
		}
	})
}
