package raftstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func openLone(t *testing.T, directory string) *Store {
	t.Helper()
	store, err := Open(directory)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commit(t *testing.T, store *Store, name string, epoch int) error {
	t.Helper()
	decision := Decision{Epoch: uint64(epoch), Reason: fmt.Sprint("reason ", epoch), Numbers: json.RawMessage(`{"rate":1}`)}
	return store.Commit(t.Context(), name, decision, []pipeline.StagePlan{{Name: "count", Parallelism: epoch}},
		pipeline.Settings{Batch: epoch})
}

func history(t *testing.T, store *Store, name string) History {
	t.Helper()
	found, err := store.History(t.Context(), name)
	check(t, err)
	return found
}

func TestStaleDecisionsAreRefused(t *testing.T) {
	store := openLone(t, "")
	check(t, commit(t, store, "a", 2))
	check(t, commit(t, store, "b", 1))
	check(t, store.Commit(t.Context(), "a", Decision{Epoch: 2, Reason: "holding"}, nil, pipeline.Settings{}))
	for _, err := range []error{
		commit(t, store, "a", 2), commit(t, store, "a", 1),
		store.Commit(t.Context(), "a", Decision{Epoch: 1}, nil, pipeline.Settings{}),
	} {
		if !errors.Is(err, ErrStale) {
			t.Errorf("got %v, want ErrStale", err)
		}
	}
	if got := history(t, store, "a"); got.Plan.Stages[0].Parallelism != 2 || len(got.Decisions) != 2 || !store.Ready() {
		t.Errorf("got %+v", got)
	}
	if got := history(t, store, "b"); got.Plan.Epoch != 1 {
		t.Errorf("the other pipeline has %+v", got)
	}
	check(t, store.Close())
	if err := commit(t, store, "a", 3); !errors.Is(err, ErrClosed) || store.Ready() {
		t.Errorf("a closed store answered %v", err)
	}
}

func TestOnlyRecentDecisionsAreKept(t *testing.T) {
	store := openLone(t, "")
	for epoch := 1; epoch <= keptDecisions+10; epoch++ {
		check(t, commit(t, store, "a", epoch))
	}
	if got := history(t, store, "a").Decisions; len(got) != keptDecisions || got[0].Epoch != 11 {
		t.Errorf("kept %d decisions from epoch %d", len(got), got[0].Epoch)
	}
	check(t, store.Close())
}

func TestChangesOfTheIntervalLeaveRoomForOtherDecisions(t *testing.T) {
	kept := []Decision{{Action: "recover"}}
	for epoch := range uint64(2 * keptDecisions) {
		kept = recent(kept, []Decision{{Action: pipeline.CheckpointAction, Epoch: epoch}})
	}
	if len(kept) != 1+keptRoutine || kept[0].Action != "recover" || kept[1].Epoch != 2*keptDecisions-keptRoutine {
		t.Errorf("kept %+v", kept)
	}
}

func TestTheLogSurvivesAndStaysShort(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "new")
	var want History
	// The first run leaves a log, the second compacts it, and the third reads a snapshot and a log.
	for _, commits := range []int{2*logEntries + 1, 1, 1} {
		store := openLone(t, directory)
		if got := history(t, store, "a"); !reflect.DeepEqual(got, want) {
			t.Fatalf("reopened at epoch %d, want %d", got.Plan.Epoch, want.Plan.Epoch)
		}
		if first, _ := store.storage.logs.FirstIndex(); want.Plan.Epoch > 0 && first == 1 {
			t.Error("the log was not compacted")
		}
		for i := range commits {
			check(t, commit(t, store, "a", int(want.Plan.Epoch)+i+1))
		}
		want = history(t, store, "a")
		check(t, store.Close())
	}
}

func TestDirectoriesThatCannotBeUsed(t *testing.T) {
	refused := func(directory, want string) {
		t.Helper()
		if _, err := Open(directory); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), directory) {
			t.Errorf("got %v, want %q and the directory", err, want)
		}
	}
	directory := t.TempDir()
	store := openLone(t, directory)
	refused(directory, "another tsalps is using it")
	check(t, store.storage.votes.SetUint64([]byte(versionKey), formatVersion+1))
	check(t, store.Close())
	refused(directory, "a later tsalps wrote it")

	log := filepath.Join(directory, logFile)
	refused(log, "not a directory")
	check(t, os.WriteFile(log, []byte(strings.Repeat("rubbish", 5000)), 0o600))
	refused(directory, "invalid database")
}

func TestAnEntryOfALaterVersionIsNotSkipped(t *testing.T) {
	store := openLone(t, "")
	check(t, commit(t, store, "a", 1))
	check(t, store.raft.Apply([]byte(`{"version":99,"decision":"new shape"}`), 0).Error())
	if _, err := store.History(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v", err)
	}
	check(t, store.Close())
}

func TestClosingNeverStrandsACommit(t *testing.T) {
	for range 200 {
		store := openLone(t, "")
		var writer sync.WaitGroup
		writer.Go(func() {
			var err error
			for epoch := 1; err == nil; epoch++ {
				err = commit(t, store, "a", epoch)
			}
			if !errors.Is(err, ErrClosed) {
				t.Errorf("got %v, want ErrClosed", err)
			}
		})
		check(t, store.Close())
		writer.Wait()
	}
}

func BenchmarkOpenCommitClose(b *testing.B) {
	for b.Loop() {
		store, err := Open("")
		if err == nil {
			err = errors.Join(store.Commit(b.Context(), "a", Decision{}, nil, pipeline.Settings{}), store.Close())
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
