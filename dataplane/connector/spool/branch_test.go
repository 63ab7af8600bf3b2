package spool

import (
	"errors"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

func (w *worker) openBranch(state []byte) connector.Source {
	w.Helper()
	source, err := w.set.Open(connector.Resume{Pipeline: "lifted", Attempt: 1, State: state}, "own", Copies{}, nil)
	w.must(err)
	w.Cleanup(func() { w.must(source.Close()) })
	return source
}

func TestABranchReadsOnFromItsPlaceThoughTheWorkerIsLost(t *testing.T) {
	onWorker(t, func(w *worker) {
		store := w.useStore()
		trunk := w.takeOver(nil)
		w.send("a\nb\n")
		lifted, state, err := trunk.Branch(w.expect(trunk, "a\nb\n"), "lifted", "")
		w.must(err)
		trunk.Release(state)
		branch := w.openBranch(lifted)
		w.send("c\n")
		lifted = w.expect(branch, "c\n")
		branch.Release(lifted)
		w.send("d\n")
		w.send("e\n")
		state = w.expect(trunk, "c\nd\ne\n")
		trunk.Release(state)
		w.must(w.set.Close())

		w = w.peer()
		branch = w.openBranch(lifted)
		if w.expect(branch, ""); !errors.Is(connector.TroubleOf(branch).Cause, errNoTrunk) {
			t.Fatal(connector.TroubleOf(branch))
		}
		trunk = w.takeOver(state)
		w.send("f\n")
		trunk.Release(w.expect(trunk, "f\n"))
		w.expect(branch, "d\ne\nf\n")

		time.Sleep(birthTime)
		w.set.Keep(func(id string) (exists, runsHere bool) { return id == "p", true })
		trunk.Release(w.expect(trunk, ""))
		if runs, _ := store.List(t.Context(), "p/"); len(runs) != 1 {
			t.Fatal("beside its claim, the spool keeps", runs)
		}
	})
}

func TestABranchKeepsOnlyTheMessagesOfItsFilter(t *testing.T) {
	var run []byte
	for _, m := range []connector.Message{
		{Address: []byte("a/1")}, {Address: []byte("b/1")}, {Address: []byte("a/2"), Key: []byte("7")}, {Address: []byte("a/3")},
	} {
		run = m.Append(run)
	}
	chunk, got := connector.Chunk{Text: run, Lines: 4}, ""
	(&branch{at: branchPosition{Cursor: cursor{Filter: "a/+"}}}).sift(&chunk)
	for m := range connector.Messages(chunk.Text) {
		got += string(m.Address)
	}
	if got != "a/1a/3" || chunk.Lines != 2 {
		t.Fatal(got, chunk.Lines)
	}
}
