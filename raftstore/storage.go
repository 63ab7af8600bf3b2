package raftstore

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	logFile    = "raft.db"
	versionKey = "tsalps-format"
	// lockWait is how long another process may take to let go of the directory.
	lockWait      = 250 * time.Millisecond
	keptSnapshots = 2
)

// storage is where Raft keeps its log, its votes and its snapshots.
type storage struct {
	logs      raft.LogStore
	votes     raft.StableStore
	snapshots raft.SnapshotStore
	close     func() error
}

func memoryStorage() storage {
	memory := raft.NewInmemStore()
	return storage{logs: memory, votes: memory, snapshots: raft.NewInmemSnapshotStore(), close: func() error { return nil }}
}

func diskStorage(directory string) (storage, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return storage{}, err
	}
	options := *bbolt.DefaultOptions
	options.Timeout = lockWait
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: filepath.Join(directory, logFile), BoltOptions: &options})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return storage{}, errors.New("another tsalps is using it: stop that one, or use another directory")
	}
	if err != nil {
		return storage{}, err
	}
	if err := stampVersion(bolt); err != nil {
		return storage{}, errors.Join(err, bolt.Close())
	}
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(directory, keptSnapshots, hclog.NewNullLogger())
	if err != nil {
		return storage{}, errors.Join(err, bolt.Close())
	}
	return storage{logs: bolt, votes: bolt, snapshots: snapshots, close: bolt.Close}, nil
}

// stampVersion marks a new directory with our format, and refuses one of a later format.
func stampVersion(bolt *raftboltdb.BoltStore) error {
	version, err := bolt.GetUint64([]byte(versionKey))
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return bolt.SetUint64([]byte(versionKey), formatVersion)
	}
	if err != nil {
		return err
	}
	return checkVersion(version)
}
