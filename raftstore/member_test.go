package raftstore

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// liveGroup commits a group with an attempt.
func liveGroup(t *testing.T, store *Store, name string) transport.Job {
	t.Helper()
	group := Pipeline{ID: NewID(), Definition: pipeline.Definition{Name: name}, Group: true, Source: "source", Wanted: WantRunning}
	check(t, store.Change(t.Context(), Batch{Pipelines: []Pipeline{group}}))
	id, attempt, _, err := store.Resume(t.Context(), name)
	check(t, err)
	return transport.Job{Pipeline: id, Attempt: attempt}
}

// edited returns the member of a name with another text, or a new one.
func edited(store *Store, group, name, text string) *Member {
	member := Member{Group: group, Wanted: WantRunning, Claims: []string{"/out/" + name}}
	if before, exists := store.Member(name); exists {
		member = *before
	}
	member.Definition, member.Revision = pipeline.Definition{Name: name, Text: text}, member.Revision+1
	return &member
}

// manyMembers have texts that neither repeat nor compress.
func manyMembers(store *Store, count int) (batch Batch) {
	for i := range count {
		batch.Members = append(batch.Members, edited(store, "@g", fmt.Sprintf("m%05d", i), NewID()+NewID()+NewID()))
	}
	return batch
}

func entries(t *testing.T, store *Store) (all []raft.Log) {
	t.Helper()
	first, err := store.storage.logs.FirstIndex()
	check(t, err)
	for index := first; index <= store.raft.LastIndex(); index++ {
		var entry raft.Log
		check(t, store.storage.logs.GetLog(index, &entry))
		all = append(all, entry)
	}
	return all
}

func TestABatchOfManyEntriesCountsOnlyWithTheLast(t *testing.T) {
	const count = 4000
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	liveGroup(t, store, "@g")
	check(t, store.Change(t.Context(), manyMembers(store, count)))
	log := slices.DeleteFunc(entries(t, store), func(entry raft.Log) bool { return entry.Type != raft.LogCommand })
	if len(log) < 5 {
		t.Fatalf("it took %d entries", len(log))
	}
	replica := newMachine()
	for i, entry := range log {
		if replica.members.Len() != 0 || len(entry.Data) > 512<<10 {
			t.Fatalf("before entry %d, of %d bytes, there are %d members", i, len(entry.Data), replica.members.Len())
		}
		// The replica goes on from a snapshot each time, as one that crashes would.
		snapshots := raft.NewInmemSnapshotStore()
		sink, err := snapshots.Create(1, 1, 1, raft.Configuration{}, 1, nil)
		check(t, err)
		taken, err := replica.Snapshot()
		check(t, errors.Join(err, taken.Persist(sink)))
		_, stored, err := snapshots.Open(sink.ID())
		replica = newMachine()
		check(t, errors.Join(err, replica.Restore(stored)))
		refusal, _ := replica.Apply(&entry).(error)
		check(t, refusal)
	}
	want, _ := store.machine.capture()
	if got, _ := replica.capture(); len(got.members) != count || !reflect.DeepEqual(got.members, want.members) {
		t.Errorf("the replica has %d members, or other ones", len(got.members))
	}
}

func TestABatchWithOneStaleChangeChangesNothing(t *testing.T) {
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	liveGroup(t, store, "@g")
	stale := manyMembers(store, 2000)
	check(t, store.Change(t.Context(), Batch{Members: []*Member{edited(store, "@g", "m01999", "first")}}))
	if err := store.Change(t.Context(), stale); !errors.Is(err, ErrStale) || store.Census("@g").Members != 1 {
		t.Errorf("got %v and %+v", err, store.Census("@g"))
	}
	if whole, _ := store.machine.capture(); len(whole.Staged) > 0 {
		t.Error("its pieces are kept")
	}
}

func TestASharedTextIsStoredOnceInAPiece(t *testing.T) {
	var batch Batch
	text := strings.Repeat(NewID(), 1000)
	for i := range 1000 {
		batch.Members = append(batch.Members, &Member{Definition: pipeline.Definition{Name: fmt.Sprint(i), Text: text}})
	}
	pieces, err := batch.pack()
	check(t, err)
	if back, err := Unpack(pieces...); err != nil || len(pieces) != 1 || !reflect.DeepEqual(back.Members, batch.Members) {
		t.Errorf("%d pieces came back wrong: %v", len(pieces), err)
	}
	if _, err := Unpack(pieces[0][:len(pieces[0])/2]); err == nil {
		t.Error("half a piece was read")
	}
}

func TestAReaderOfTheTableEndsWithTheMembersWhateverChangesBetweenPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	job, held := liveGroup(t, store, "@g"), map[uint64]string{}
	var revision, checkpoints uint64
	change := func() {
		name, batch := fmt.Sprint("m", random.IntN(12)), Batch{}
		if random.IntN(3) == 0 {
			batch.Removed = []string{name}
		} else {
			batch.Members = []*Member{edited(store, "@g", name, NewID())}
		}
		check(t, store.Change(t.Context(), batch))
	}
	for range 150 {
		var pages []transport.Table
		for more := true; more; {
			for range random.IntN(3) {
				change()
			}
			page := store.ReadTable(transport.TableCursor{Job: job, After: revision}, 2*recordBytes)
			pages, revision, more = append(pages, page.Table), page.Revision, page.More
		}
		table := transport.JoinTables(pages)
		for _, member := range table.Members {
			held[member.Number] = member.Definition.Text
		}
		maps.DeleteFunc(held, func(number uint64, _ string) bool { return slices.Contains(table.Removed, number) })
		want := map[uint64]string{}
		for member := range store.Members("") {
			want[member.Number] = member.Definition.Text
		}
		if !maps.Equal(held, want) || store.Census("@g").Members != len(want) || store.Census("@g").Revision != revision {
			t.Fatalf("the reader has %v at %d, and the store %v and %+v", held, revision, want, store.Census("@g"))
		}
		checkpoints++
		check(t, store.CommitCheckpoint(t.Context(), transport.Commitment{
			Job: job, Checkpoint: pipeline.Checkpoint{Number: checkpoints}, Table: revision,
		}))
		if whole, _ := store.machine.capture(); len(whole.members) != len(want) || len(store.machine.claimants) != len(want) {
			t.Fatalf("%d records and %d claims are kept for %d members", len(whole.members), len(store.machine.claimants), len(want))
		}
	}
	if job.Attempt++; !store.ReadTable(transport.TableCursor{Job: job}, 1).Stale {
		t.Error("another attempt may read the table")
	}
}

func TestALiftAndAMergeCountWithTheirCheckpoint(t *testing.T) {
	directory := t.TempDir()
	store := openLone(t, directory)
	older, younger := liveGroup(t, store, "@old"), liveGroup(t, store, "@young")
	leaving, late := edited(store, "@old", "leaving", "a"), edited(store, "@young", "late", "b")
	leaving.Successor, late.Held = &Pipeline{ID: "own", Definition: leaving.Definition}, true
	check(t, store.Change(t.Context(), Batch{Members: []*Member{leaving, late}}))
	leaving, _ = store.Member("leaving")
	late, _ = store.Member("late")
	first := pipeline.Checkpoint{Number: 1, Manifest: "own/1-1.manifest"}
	moves := transport.Commitment{
		Job: older, Checkpoint: pipeline.Checkpoint{Number: 1}, Lifted: map[uint64]pipeline.Checkpoint{leaving.Number: first},
		Absorbed: transport.Job{Pipeline: younger.Pipeline, Attempt: younger.Attempt + 1},
	}
	if err := store.CommitCheckpoint(t.Context(), moves); !errors.Is(err, ErrStale) || store.Census("@old").Lifting != 1 {
		t.Fatalf("a merge with another attempt got %v and %+v", err, store.Census("@old"))
	}
	moves.Absorbed = younger
	check(t, store.CommitCheckpoint(t.Context(), moves))
	check(t, store.CommitCheckpoint(t.Context(), moves))
	check(t, errors.Join(store.raft.Snapshot().Error(), store.Close()))

	store = openLone(t, directory)
	history(t, store, "@old")
	alone, _ := store.Pipeline("leaving")
	gone, _ := store.Pipeline("@young")
	moved, _ := store.Member("late")
	if _, still := store.Member("leaving"); still || alone.ID != "own" || alone.Checkpoint != first || alone.Phase != Pending ||
		alone.Attempt < older.Attempt {
		t.Errorf("the lift left %+v", alone)
	}
	if moved.Group != "@old" || moved.Held || moved.Number != late.Number || gone.Wanted != WantDeleted || gone.Live() ||
		!slices.Equal(store.Claimants("/out/late"), []Share{{Job: "@old", Pipelines: 1}}) || len(store.Reading("source")) != 1 {
		t.Errorf("the merge left %+v and %+v", moved, gone)
	}
	check(t, store.Close())
}

func TestCheckpointsThatWaitShareAnEntryAndAreAnsweredOneByOne(t *testing.T) {
	const count = 20
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	var jobs []transport.Job
	for i := range count {
		jobs = append(jobs, liveGroup(t, store, fmt.Sprint("@", i)))
	}
	before := store.Index()
	store.waiting.writing.Lock()
	var commits sync.WaitGroup
	for i, job := range jobs {
		commits.Go(func() {
			stale := i % 2
			err := store.CommitCheckpoint(t.Context(), commitment(job.Pipeline, job.Attempt+uint64(stale), 1))
			if errors.Is(err, ErrStale) != (stale == 1) {
				t.Errorf("commit %d got %v", i, err)
			}
		})
	}
	eventually(t, "all wait", func() bool {
		store.waiting.mutex.Lock()
		defer store.waiting.mutex.Unlock()
		return store.waiting.open != nil && len(store.waiting.open.commitments) == count
	})
	store.waiting.writing.Unlock()
	if commits.Wait(); store.Index() != before+1 {
		t.Errorf("they took %d entries", store.Index()-before)
	}
}

func TestACheckpointThatLiftsOutAMemberUnaskedIsRefused(t *testing.T) {
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	job := liveGroup(t, store, "@g")
	check(t, store.Change(t.Context(), Batch{Members: []*Member{edited(store, "@g", "staying", "a")}}))
	member, _ := store.Member("staying")
	err := store.CommitCheckpoint(t.Context(), transport.Commitment{
		Job: job, Checkpoint: pipeline.Checkpoint{Number: 1}, Lifted: map[uint64]pipeline.Checkpoint{member.Number: {Number: 1}},
	})
	if group, _ := store.Pipeline("@g"); !errors.Is(err, ErrStale) || group.Checkpoint.Number != 0 {
		t.Errorf("got %v and %+v", err, group.Checkpoint)
	}
}

func TestSnapshotsComeWithTheWorkOfTheLog(t *testing.T) {
	const count = 4000
	store := openLone(t, "")
	defer store.Close() //nolint:errcheck // It is in memory.
	liveGroup(t, store, "@g")
	check(t, store.Change(t.Context(), manyMembers(store, count)))
	if taken, err := store.storage.snapshots.List(); err != nil || len(taken)+len(store.machine.compaction.due) > 0 {
		t.Fatalf("the first batch called for a snapshot: %v", err)
	}
	for range 1000 {
		check(t, store.Change(t.Context(), Batch{Members: []*Member{edited(store, "@g", "m00000", NewID())}}))
	}
	eventually(t, "the log is short", func() bool {
		first, err := store.storage.logs.FirstIndex()
		return err == nil && store.raft.LastIndex()-first < 2*logEntries+2*count/entryWork
	})
}
