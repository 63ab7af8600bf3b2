package raftstore

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/tsalps/tsalps/transport"
)

// The entries up to earlyEntries are covered by a snapshot, so a log may lack them.
const earlyEntries, allEntries = 10, 60

// remembered is all that Raft would start from.
type remembered struct {
	Term    uint64
	Servers raft.Configuration
	Entries []raft.Log
}

// killedLog returns a directory as kill -9 leaves it, with an entry as its last write.
// The log has the same bytes every time but for the snapshot's seal, so that seeded damage does the same.
func killedLog(t *testing.T, more ...func(storage)) (directory string, want remembered) {
	t.Helper()
	directory = t.TempDir()
	disk, err := openStorage(directory)
	check(t, err)
	want = remembered{Term: 3, Servers: raft.Configuration{Servers: []raft.Server{{ID: "s1", Address: "here"}}}}
	check(t, disk.votes.SetUint64([]byte(termKey), want.Term))
	check(t, beginSnapshot(t, disk, earlyEntries, want.Servers).Close())
	var entries []*raft.Log
	for index := uint64(1); index <= allEntries; index++ {
		entry := raft.Log{Index: index, Term: want.Term, Data: fmt.Appendf(nil, "%0100d", index)}
		if entries = append(entries, &entry); index > earlyEntries {
			want.Entries = append(want.Entries, entry)
		}
	}
	check(t, errors.Join(disk.logs.StoreLogs(entries[:allEntries-1]), disk.logs.StoreLog(entries[allEntries-1])))
	for _, change := range more {
		change(disk)
	}
	check(t, disk.close())
	return directory, want
}

func beginSnapshot(t *testing.T, disk storage, index uint64, servers raft.Configuration) raft.SnapshotSink {
	t.Helper()
	_, network := raft.NewInmemTransport("here")
	sink, err := disk.snapshots.Create(raft.SnapshotVersionMax, index, 3, servers, 1, network)
	check(t, err)
	return sink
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
	for entry := new(raft.Log); log.GetLog(uint64(earlyEntries+1+len(all.Entries)), entry) == nil; entry = new(raft.Log) {
		all.Entries = append(all.Entries, raft.Log{Index: entry.Index, Term: entry.Term, Type: entry.Type, Data: entry.Data})
	}
	return all, err
}

// damages yields copies of a file: each of a few lengths, and with one bit flipped in some bytes and in each page's header.
func damages(sound []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		random := rand.New(rand.NewPCG(1, 1))
		var places []int
		for range 60 {
			places = append(places, random.IntN(len(sound)))
		}
		for page := 0; page < len(sound); page += os.Getpagesize() {
			const flags, count, firstPlace, transaction = 8, 10, 20, 64
			places = append(places, page, page+flags, page+count, page+count, page+count, page+firstPlace, page+transaction)
		}
		for i, at := range places {
			damaged := slices.Clone(sound)
			if damaged[at] ^= 1 << (i % 3); i < 8 {
				damaged = damaged[:at]
			}
			if !yield(fmt.Sprintf("damage %d, at byte %d", i, at), damaged) {
				return
			}
		}
	}
}

func TestDamageIsFoundOrDoesNoHarm(t *testing.T) {
	directory, want := killedLog(t)
	metas, _ := filepath.Glob(filepath.Join(directory, snapshotsFolder, "*", "meta.json"))
	for _, path := range []string{filepath.Join(directory, logFile), metas[0]} {
		sound, err := os.ReadFile(path)
		check(t, err)
		// Bolt keeps its lock on a file at which it has panicked, so each content is a new file.
		replace := func(content []byte) { check(t, errors.Join(os.Remove(path), os.WriteFile(path, content, 0o600))) }
		for name, damaged := range damages(sound) {
			replace(damaged)
			got, err := recollect(t, directory)
			if len(got.Servers.Servers) == 0 { // With no snapshot, the whole log does as well.
				got.Servers = want.Servers
			}
			if !errors.Is(err, errDamaged) && (err != nil || !reflect.DeepEqual(got, want)) {
				t.Errorf("%s of %s: it opens with %d entries: %v", name, path, len(got.Entries), err)
			}
		}
		replace(sound)
		if got, err := recollect(t, directory); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("once %s is sound, it opens with %d entries: %v", path, len(got.Entries), err)
		}
	}
}

func TestTheSnapshotThatRaftFallsBackOnIsExaminedToo(t *testing.T) {
	for name, lose := range map[string]func(raft.SnapshotSink) error{
		"cut short": raft.SnapshotSink.Cancel,
		"damaged":   raft.SnapshotSink.Close,
	} {
		directory, _ := killedLog(t, func(disk storage) {
			check(t, lose(beginSnapshot(t, disk, earlyEntries+10, raft.Configuration{})))
		})
		metas, _ := filepath.Glob(filepath.Join(directory, snapshotsFolder, "*", "meta.json"))
		for _, newer := range metas[1:] {
			check(t, os.Truncate(newer, 0))
		}
		check(t, examine(directory))
		sound, err := os.ReadFile(metas[0])
		check(t, errors.Join(err, os.WriteFile(metas[0], []byte(strings.Replace(string(sound), "here", "gone", 1)), 0o600)))
		if err := examine(directory); !errors.Is(err, errDamaged) {
			t.Errorf("with the newer one %s: %v", name, err)
		}
	}
}

func TestAnUnfinishedSnapshotIsDeletedAtTheNextStart(t *testing.T) {
	directory, _ := killedLog(t, func(disk storage) { beginSnapshot(t, disk, allEntries, raft.Configuration{}) })
	disk, err := openStorage(directory)
	check(t, err)
	left, err := os.ReadDir(filepath.Join(directory, snapshotsFolder))
	if check(t, errors.Join(err, disk.close())); len(left) != 1 {
		t.Errorf("it has %v", left)
	}
}

func TestSoundLogsPass(t *testing.T) {
	const far = 1 << 40
	for name, change := range map[string]func(storage){
		"a recovery that was cut short": func(disk storage) {
			time.Sleep(2 * time.Millisecond) // A snapshot's id ends with the time.
			check(t, beginSnapshot(t, disk, earlyEntries, raft.Configuration{}).Cancel())
		},
		"a snapshot from far ahead": func(disk storage) {
			check(t, beginSnapshot(t, disk, far, raft.Configuration{}).Close())
			check(t, disk.logs.StoreLog(&raft.Log{Index: far + 1, Term: 3}))
		},
		"large entries, compaction and a new leader's entries": func(disk storage) {
			for index := uint64(allEntries + 1); index < allEntries+10; index++ {
				check(t, disk.logs.StoreLog(&raft.Log{Index: index, Term: 3, Data: make([]byte, index*index*10)}))
			}
			check(t, errors.Join(disk.logs.DeleteRange(1, earlyEntries), disk.logs.DeleteRange(allEntries+5, far)))
		},
		"a later format": func(disk storage) {
			check(t, disk.votes.SetUint64([]byte(versionKey), formatVersion+1))
			check(t, disk.votes.Set([]byte(termKey), []byte("spelled anew")))
		},
	} {
		if directory, _ := killedLog(t, change); examine(directory) != nil {
			t.Errorf("after %s: %v", name, examine(directory))
		}
	}
}

func TestWhatTheSystemRefusesIsNoDamage(t *testing.T) {
	// A directory in a file's place is refused even to root. The first is the file with which Raft tries its folder.
	for _, path := range []string{"permTest", "3-20-0/meta.json"} {
		directory, _ := killedLog(t)
		check(t, os.MkdirAll(filepath.Join(directory, snapshotsFolder, path), 0o700))
		if err := examine(directory); err == nil || errors.Is(err, errDamaged) {
			t.Errorf("without %s: %v", path, err)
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

func TestALoneStoreTellsOfADiskThatTakesNothing(t *testing.T) {
	store := openLone(t, t.TempDir())
	check(t, errors.Join(commit(t, store, "p", 1), store.storage.close()))
	if commit(t, store, "p", 2) == nil {
		t.Error("a closed file took a write")
	}
	eventually(t, "it has stepped down", func() bool { term, _ := store.leadership.get(); return term == nil })
	if err := commit(t, store, "p", 2); !errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		t.Errorf("got %v", err)
	}
	check(t, store.Close())
}
