package spool

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func (w *worker) useCopier() *memoryStore {
	store := w.useStore()
	w.copies.Acknowledged = false
	return store
}

func TestEveryCopiedLineComesOnceThroughMovesAndRestarts(t *testing.T) {
	onWorker(t, func(w *worker) {
		store, random := w.useCopier(), rand.New(rand.NewPCG(3, 0))
		workers := []*worker{w.peer(), w.peer(), w.peer()}
		var state []byte
		var unsaved strings.Builder
		w = workers[0]
		w.set.limits.segmentBytes = 200
		r := w.open("in", nil)
		for line := 0; line < 600; {
			for range random.IntN(9) {
				text := fmt.Sprintf("%d\n%d\n", line, line+1)
				w.send(text)
				unsaved.WriteString(text)
				line += 2
			}
			switch random.IntN(4) {
			case 0:
				state = w.expect(r, unsaved.String())
				r.Release(state)
				unsaved.Reset()
			case 1:
				r = w.open("in", state)
			default:
				w.must(w.set.Close())
				w.set = NewSet(w.set.directory)
				next := workers[random.IntN(len(workers))]
				w, next.attempt, next.set.limits.segmentBytes = next, w.attempt, 200
				r = w.open("in", state)
			}
		}
		time.Sleep(time.Second)
		if r.Release(w.expect(r, unsaved.String())); len(store.blobs) != 1 {
			w.Fatalf("%d blobs are left, and not just the claim", len(store.blobs))
		}
	})
}

func TestAStoreThatIsOutHoldsUpNoLineAndGetsThemLater(t *testing.T) {
	onWorker(t, func(w *worker) {
		store := w.useCopier()
		r := w.takeOver(nil)
		store.setOut(errors.New("out"))
		w.send("a\n")
		state := w.expect(r, "a\n")
		w.send("b\n")
		w.expect(r, "b\n")
		store.setOut(nil)
		time.Sleep(time.Minute)
		next := w.peer()
		next.expect(next.takeOver(state), "b\n")
	})
}

func TestTheCopiesOfADeletedPipelineGoWithItsSpool(t *testing.T) {
	onWorker(t, func(w *worker) {
		store := w.useCopier()
		w.takeOver(nil)
		w.send("a\n")
		time.Sleep(time.Second)
		if synctest.Wait(); len(store.blobs) != 2 {
			w.Fatalf("%d blobs are there, and not a claim and a run", len(store.blobs))
		}
		w.set.Keep(func(string) (exists, runsHere bool) { return false, false })
		if synctest.Wait(); len(store.blobs) != 0 {
			w.Fatalf("%d blobs are left", len(store.blobs))
		}
	})
}

func TestAWorkerThatWakesStopsAcceptingAndDoublesNothing(t *testing.T) {
	onWorker(t, func(w *worker) {
		w.useCopier()
		w.takeOver(nil)
		w.send("a\n")
		successor := w.peer()
		r := successor.takeOver(nil)
		successor.send("b\nc\n")
		if w.send("too late\n"); len(w.accepting) > 0 {
			w.Fatal("it still accepts")
		}
		successor.expect(r, "a\nb\nc\n")
		last := successor.peer()
		last.expect(last.takeOver(nil), "a\nb\nc\n")
	})
}

func TestLinesThatWereNeverCopiedForAnotherPipelineCostNoNewOnes(t *testing.T) {
	onWorker(t, func(w *worker) {
		r := w.open("in", nil)
		_, _, err := r.Branch(w.expect(r, ""), "lifted", "")
		w.must(err)
		w.send("a\nb\n")
		state := w.expect(r, "a\nb\n")
		w.useCopier()
		next := w.peer()
		r = next.takeOver(state)
		next.send("c\n")
		next.expect(r, "c\n")
	})
}
