package raftstore

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// releasedLog returns a directory with a log of a pipeline p.
// Commit b461c8e wrote the released ones, in format 1, and 49f7c1e the second ones, in format 2.
func releasedLog(t *testing.T, name string) string {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", name))
	check(t, err)
	packed, err := gzip.NewReader(file)
	check(t, err)
	log, err := io.ReadAll(packed)
	directory := t.TempDir()
	check(t, errors.Join(err, file.Close(), os.WriteFile(filepath.Join(directory, logFile), log, 0o600)))
	check(t, os.Mkdir(filepath.Join(directory, snapshotsFolder), 0o700)) // Without it, the log would not be examined.
	return directory
}

func TestLogsOfTheReleasesOpenAndTakeNewEntries(t *testing.T) {
	openServer := func(directory string) (*Store, error) {
		return openMember(t, transport.NewSecret(), Config{Name: "s1", Directory: directory})
	}
	for name, open := range map[string]func(directory string) (*Store, error){
		"released-run.db.gz": Open, "released-server.db.gz": openServer, "second-run.db.gz": Open, "second-server.db.gz": openServer,
	} {
		directory := releasedLog(t, name)
		for _, memory := range []string{"", "learnt"} {
			store, err := open(directory)
			check(t, err)
			past := history(t, store, "p")
			record, _ := store.Pipeline("p")
			if past.Plan.Stages[1].Parallelism < 3 || len(past.Decisions) < 2 || record.Checkpoint.Records.Read == 0 ||
				string(record.Memory) != memory || store.Freeze().Holds(time.Now()) != (memory != "") {
				t.Errorf("%s holds %v, %+v, %q and %v", name, past.Decisions, record.Checkpoint, record.Memory, store.Freeze())
			}
			check(t, store.Remember(t.Context(), "p", record.ID, []byte("learnt")))
			check(t, store.Put(t.Context(), record))
			check(t, store.SetFreeze(t.Context(), Freeze{Since: time.Now()}))
			if err := store.Remember(t.Context(), "p", "a namesake", nil); !errors.Is(err, ErrStale) {
				t.Errorf("%s: another's memory got %v", name, err)
			}
			check(t, store.Close())
		}
	}
}
