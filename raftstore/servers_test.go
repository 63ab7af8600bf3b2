package raftstore

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

func openMember(t *testing.T, secret transport.Secret, config Config) (*Store, error) {
	t.Helper()
	node, err := transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret})
	check(t, err)
	t.Cleanup(func() { _ = node.Close() })
	config.Node = node
	return OpenMember(config)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}

func TestAServerCatchesUpFromASnapshotAndTakesOver(t *testing.T) {
	secret := transport.NewSecret()
	first, err := openMember(t, secret, Config{Name: "s1"})
	check(t, err)
	second, err := openMember(t, secret, Config{Name: "s2", Joining: true})
	check(t, err)
	eventually(t, "the first leads", first.Ready)
	id, attempt, _, err := first.Resume(t.Context(), "a")
	check(t, err)
	for i := range 2 * logEntries {
		check(t, first.PutWorker(t.Context(), Worker{Worker: transport.Worker{Name: fmt.Sprint(i % 3), Slots: i}}))
	}
	check(t, first.raft.Snapshot().Error())
	if err := errors.Join(second.Verify(t.Context()), second.Advance(t.Context())); !errors.Is(err, ErrNotLeader) {
		t.Errorf("a server that has not joined answered %v", err)
	}

	joiner := second.Self()
	check(t, first.Admit(joiner))
	check(t, first.Verify(t.Context()))
	eventually(t, "the second has the state", func() bool { return reflect.DeepEqual(first.Export(), second.Export()) })
	joiner.Voter = true
	check(t, first.Admit(joiner))
	eventually(t, "the second commits", func() bool {
		first.Resign()
		return second.CommitCheckpoint(t.Context(), commitment(id, attempt, 1)) == nil
	})
	check(t, first.Close())
	if err := second.Verify(t.Context()); !errors.Is(err, ErrNotLeader) {
		t.Errorf("a server with no majority answered %v", err)
	}
	check(t, second.Close())
}

func TestADirectoryKeepsToItsOwner(t *testing.T) {
	secret, serving, running := transport.NewSecret(), t.TempDir(), t.TempDir()
	server, err := openMember(t, secret, Config{Name: "s1", Directory: serving})
	check(t, err)
	check(t, errors.Join(server.Close(), openLone(t, running).Close()))
	_, renamed := openMember(t, secret, Config{Name: "s2", Directory: serving})
	_, ofRun := openMember(t, secret, Config{Name: "s1", Directory: running})
	_, ofServer := Open(serving)
	_, empty := Recover(t.TempDir())
	for want, err := range map[string]error{
		`"s1"`: renamed, "tsalps run": ofRun, "to a server": ofServer, "no server's log": empty,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyTheLatestAttemptCommitsCheckpoints(t *testing.T) {
	directory := t.TempDir()
	store := openLone(t, directory)
	id, first, _, err := store.Resume(t.Context(), "a")
	check(t, err)
	outdated, _ := store.Pipeline("a")
	for _, number := range []uint64{1, 2, 2, 1} {
		check(t, store.CommitCheckpoint(t.Context(), commitment(id, first, number)))
	}
	check(t, store.Close())

	store = openLone(t, directory)
	again, second, from, err := store.Resume(t.Context(), "a")
	if check(t, err); again != id || second <= first || from.Number != 2 {
		t.Errorf("resumed %s as %s, attempt %d, from %+v", id, again, second, from)
	}
	for _, err := range []error{
		store.CommitCheckpoint(t.Context(), commitment(id, first, 3)),
		store.CommitCheckpoint(t.Context(), commitment("another", second, 3)),
		store.Put(t.Context(), outdated),
	} {
		if !errors.Is(err, ErrStale) {
			t.Errorf("got %v, want ErrStale", err)
		}
	}
	check(t, store.Close())
}

func commitment(id string, attempt, number uint64) transport.Commitment {
	return transport.Commitment{Job: transport.Job{Pipeline: id, Attempt: attempt}, Checkpoint: pipeline.Checkpoint{Number: number}}
}
