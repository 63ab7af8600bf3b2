package raftstore

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/tsalps/tsalps/transport"
)

// earlyEntries are covered by a snapshot, so the log may lack them.
const earlyEntries = 10

// remembered is all that Raft would start from.
type remembered struct {
	Term    uint64
	Servers raft.Configuration
	Entries []raft.Log
}

func recollect(t *testing.T, directory string) (all remembered, err error) {
	t.Helper()
	if err := examine(directory); err != nil {
		return all, err
	}
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: filepath.Join(directory, logFile), NoSync: true})
	check(t, err)
	defer func() { check(t, bolt.Close()) }()
	log := &sealed{BoltStore: bolt}
	snapshots, err := openSnapshots(directory)
	check(t, err)
	metas, err := snapshots.List()
	if check(t, err); len(metas) > 0 {
		all.Servers = metas[0].Configuration
	}
	all.Term, err = log.GetUint64([]byte(termKey))
	for entry := new(raft.Log); log.GetLog(uint64(earlyEntries+len(all.Entries)), entry) == nil; entry = new(raft.Log) {
		all.Entries = append(all.Entries, raft.Log{Index: entry.Index, Term: entry.Term, Type: entry.Type, Data: entry.Data})
	}
	return all, err
}

func TestDamageIsFoundOrDoesNoHarm(t *testing.T) {
	directory := t.TempDir()
	store := openLone(t, directory)
	for i := range 40 {
		check(t, store.PutWorker(t.Context(), Worker{Worker: transport.Worker{Name: fmt.Sprint("w", i)}}))
		if store.raft.LastIndex() == earlyEntries-1 {
			check(t, store.raft.Snapshot().Error())
		}
	}
	check(t, store.Close())
	want, err := recollect(t, directory)
	check(t, err)
	metas, _ := filepath.Glob(filepath.Join(directory, snapshotsFolder, "*", "meta.json"))
	random := rand.New(rand.NewPCG(1, 1))
	for path, trials := range map[string]int{filepath.Join(directory, logFile): 150, metas[0]: 40} {
		sound, err := os.ReadFile(path)
		check(t, err)
		found := 0
		for trial := range trials {
			damaged := slices.Clone(sound)
			at := random.IntN(len(damaged))
			for damaged[at] == 0 && trial%2 == 0 { // Most of a log is unused.
				at = random.IntN(len(damaged))
			}
			if damaged[at] ^= 1 << random.IntN(8); trial%10 == 0 {
				damaged = damaged[:at]
			}
			// Bolt keeps its lock on a file at which it has panicked.
			check(t, errors.Join(os.Remove(path), os.WriteFile(path, damaged, 0o600)))
			got, err := recollect(t, directory)
			if len(got.Servers.Servers) == 0 { // With no snapshot, the whole log does as well.
				got.Servers = want.Servers
			}
			if errors.Is(err, errDamaged) {
				found++
			} else if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("trial %d, at byte %d of %s: it opens as something else: %v", trial, at, path, err)
			}
		}
		if check(t, errors.Join(os.Remove(path), os.WriteFile(path, sound, 0o600))); found == 0 {
			t.Errorf("no damage to %s was found", path)
		}
	}
}

func TestAServerWithADamagedLogJoinsAnewAndFoundsNothing(t *testing.T) {
	secret := transport.NewSecret()
	config := Config{Name: "s1", Directory: filepath.Join(t.TempDir(), "raft"), Log: slog.New(slog.DiscardHandler)}
	before, err := openMember(t, secret, config)
	check(t, err)
	check(t, errors.Join(before.Close(), os.Truncate(filepath.Join(config.Directory, logFile), 0)))
	refusedAlone := func() {
		t.Helper()
		if _, err := openMember(t, secret, config); err == nil || !strings.Contains(err.Error(), "start it with --join") {
			t.Errorf("with no other server: %v", err)
		}
	}
	refusedAlone()

	joining := config
	joining.Joining = true
	after, err := openMember(t, secret, joining)
	if check(t, err); after.Self().ID == before.Self().ID || len(after.Servers()) > 0 || !after.Displaced() {
		t.Errorf("it is %+v among %+v", after.Self(), after.Servers())
	}
	check(t, after.Close())
	refusedAlone()
}

func TestNothingIsStoredInATermThatTheDiskHasNotTaken(t *testing.T) {
	path := filepath.Join(t.TempDir(), logFile)
	bolt, err := raftboltdb.NewBoltStore(path)
	check(t, err)
	log, entry := &sealed{BoltStore: bolt}, &raft.Log{Index: 1, Term: 7}
	check(t, errors.Join(bolt.Close(), log.SetUint64([]byte(termKey), entry.Term)))
	if log.StoreLog(entry) == nil || log.SetUint64([]byte("LastVoteTerm"), entry.Term) == nil {
		t.Error("a closed file took a write")
	}
	log.BoltStore, err = raftboltdb.NewBoltStore(path)
	check(t, err)
	check(t, log.StoreLog(entry))
	if term, err := log.GetUint64([]byte(termKey)); err != nil || term != entry.Term {
		t.Errorf("the term is %d: %v", term, err)
	}
	check(t, log.Close())
}
