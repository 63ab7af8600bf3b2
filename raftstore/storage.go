package raftstore

import (
	"errors"
	"fmt"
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
	logFile     = "raft.db"
	versionKey  = "tsalps-format"
	identityKey = "tsalps-server"
	// lockWait is how long another process may take to let go of the directory.
	lockWait      = 250 * time.Millisecond
	keptSnapshots = 2
)

// storage is where Raft keeps its log, its votes and its snapshots.
type storage struct {
	logs      raft.LogStore
	votes     raft.StableStore
	snapshots raft.SnapshotStore
	failures  <-chan error
	close     func() error
}

// openStorage opens a directory, or uses memory if that is empty.
func openStorage(directory string) (storage, error) {
	if directory == "" {
		memory := raft.NewInmemStore()
		return storage{logs: memory, votes: memory, snapshots: raft.NewInmemSnapshotStore(), close: func() error { return nil }}, nil
	}
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return storage{}, err
	}
	bolt, err := openLog(directory)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return storage{}, errors.New("another tsalps is using it: stop that one, or use another directory")
	}
	if err != nil {
		return storage{}, err
	}
	if err := stampVersion(bolt); err != nil {
		return storage{}, errors.Join(err, bolt.Close())
	}
	snapshots, err := openSnapshots(directory)
	if err = errors.Join(err, removeUnfinishedSnapshots(directory)); err != nil {
		return storage{}, errors.Join(err, bolt.Close())
	}
	cached, err := raft.NewLogCache(logEntries, bolt)
	if err != nil {
		return storage{}, errors.Join(err, bolt.Close())
	}
	return storage{
		logs: cached, votes: bolt, snapshots: sealedSnapshots{snapshots, bolt}, failures: bolt.failures, close: bolt.Close,
	}, nil
}

func openLog(directory string) (*sealed, error) {
	if err := examine(directory); err != nil {
		return nil, err
	}
	options := *bbolt.DefaultOptions
	options.Timeout = lockWait
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: filepath.Join(directory, logFile), BoltOptions: &options})
	return &sealed{BoltStore: bolt, failures: make(chan error)}, err
}

func openSnapshots(directory string) (raft.SnapshotStore, error) {
	return raft.NewFileSnapshotStoreWithLogger(directory, keptSnapshots, hclog.NewNullLogger())
}

// removeUnfinishedSnapshots deletes what a crash or a full disk has left of some, which Raft would keep for ever.
func removeUnfinishedSnapshots(directory string) error {
	folder := filepath.Join(directory, snapshotsFolder)
	snapshots, err := os.ReadDir(folder)
	for _, snapshot := range snapshots {
		if filepath.Ext(snapshot.Name()) == ".tmp" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, snapshot.Name())))
		}
	}
	return err
}

// stampVersion marks a directory with our format, and refuses one of a later format.
func stampVersion(bolt raft.StableStore) error {
	version, err := bolt.GetUint64([]byte(versionKey))
	if errors.Is(err, raftboltdb.ErrKeyNotFound) || err == nil && version < formatVersion {
		return bolt.SetUint64([]byte(versionKey), formatVersion)
	}
	if err != nil {
		return err
	}
	return checkVersion(version)
}

// identity returns the name and id of the server that the storage belongs to.
func (s storage) identity() (Server, error) {
	stored, err := s.votes.Get([]byte(identityKey))
	if err != nil {
		return Server{}, errors.New("it does not belong to a server, but to tsalps run: use another directory")
	}
	return serverOf(raft.Server{ID: raft.ServerID(stored), Suffrage: raft.Nonvoter}), nil
}

// identify gives fresh storage to the server of that name, and refuses storage that is another's.
func (s storage) identify(name string, fresh bool) (Server, error) {
	if fresh {
		self := Server{Name: name, ID: NewID()}
		return self, s.votes.Set([]byte(identityKey), []byte(self.raftID()))
	}
	self, err := s.identity()
	if err == nil && self.Name != name {
		err = fmt.Errorf("it belongs to the server %q: give that as --name, or use another directory", self.Name)
	}
	return self, err
}
