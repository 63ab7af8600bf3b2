package raftstore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// snapshotsFolder is made once the log is there, and before anything is in it.
	snapshotsFolder = "snapshots"
	// asideSuffix marks a directory that was found damaged.
	asideSuffix = ".damaged"
)

var errDamaged = errors.New("it is damaged")

// examine reads all that Raft will, and returns errDamaged if any of it is not as it was written.
func examine(directory string) error {
	if !exists(filepath.Join(directory, snapshotsFolder)) {
		return nil
	}
	// This fails on a disk with no room for a file, and does not wrap the cause.
	snapshots, err := openSnapshots(directory)
	if err != nil {
		return err
	}
	info, err := os.Stat(filepath.Join(directory, logFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		err = errors.New(logFile + " is empty or gone")
	} else if err == nil {
		err = readThrough(directory, snapshots)
	}
	if err == nil || isRefusal(err) || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", errDamaged, err)
}

// isRefusal reports whether an error is the system's, and so says nothing of a file's content.
func isRefusal(err error) bool {
	_, ofSystem := errors.AsType[syscall.Errno](err)
	return ofSystem && !errors.Is(err, fs.ErrNotExist)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readThrough(directory string, snapshots raft.SnapshotStore) (err error) {
	// Bolt trusts its pages. It panics at a bad one, and faults at one past the end of the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%s cannot be read: %.200s", logFile, fmt.Sprint(panicked))
		}
	}()
	path, options := filepath.Join(directory, logFile), &bbolt.Options{ReadOnly: true, Timeout: lockWait}
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: options})
	if err != nil {
		return err
	}
	defer bolt.Close() //nolint:errcheck // It was only read.
	log := &sealed{BoltStore: bolt}
	if version, err := log.GetUint64([]byte(versionKey)); err == nil && version > formatVersion {
		return nil // Only a later tsalps can judge it, and stampVersion says so.
	}
	covered, err := readSnapshots(filepath.Join(directory, snapshotsFolder), snapshots, log)
	if err == nil {
		err = readLog(log, covered)
	}
	if err != nil {
		return err
	}
	for _, key := range []string{versionKey, identityKey, clusterKey, "LastVoteTerm", "LastVoteCand"} {
		if _, err := log.Get([]byte(key)); unlessAbsent(err) != nil {
			return err
		}
	}
	return checkPages(path)
}

// readSnapshots returns the index of the one that Raft will start from: the latest whose state is sound.
func readSnapshots(folder string, store raft.SnapshotStore, seals raft.StableStore) (covered uint64, err error) {
	known, err := seals.Get([]byte(snapshotKey))
	if err := cmp.Or(unlessAbsent(err), reachDescriptions(folder)); err != nil {
		return 0, err
	}
	snapshots, err := store.List()
	for _, meta := range snapshots {
		seal := findSeal(known, meta.ID)
		if !strings.HasPrefix(meta.ID, fmt.Sprintf("%d-%d-", meta.Term, meta.Index)) || !exists(filepath.Join(folder, meta.ID)) ||
			seal != nil && !bytes.Equal(seal, snapshotSeal(meta.ID, meta.Configuration, meta.ConfigurationIndex)) {
			return 0, fmt.Errorf("the description of a snapshot %w", errSeal)
		}
		if _, state, err := store.Open(meta.ID); err == nil {
			return meta.Index, state.Close()
		} else if isRefusal(err) {
			return 0, err
		}
	}
	if len(snapshots) > 0 {
		return 0, errors.New("no snapshot matches its checksum")
	}
	return 0, err
}

// reachDescriptions returns the system's refusal to read a snapshot's description. Raft would take that snapshot for gone.
func reachDescriptions(folder string) error {
	snapshots, err := os.ReadDir(folder)
	for _, snapshot := range snapshots {
		if _, err := os.ReadFile(filepath.Join(folder, snapshot.Name(), "meta.json")); snapshot.IsDir() && isRefusal(err) {
			return err
		}
	}
	return err
}

// readLog demands every entry after those that a snapshot has covered, and that those which are left of the others are sound.
// It reads from both ends, since a server that was sent a snapshot can lack millions of entries in between.
func readLog(log *sealed, covered uint64) error {
	first, firstErr := log.FirstIndex()
	last, lastErr := log.LastIndex()
	term, err := log.GetUint64([]byte(termKey))
	if err = cmp.Or(firstErr, lastErr, unlessAbsent(err)); err != nil {
		return err
	}
	var flaw error
	isSound := func(index uint64) bool {
		var entry raft.Log
		err := log.GetLog(index, &entry)
		if err == nil && entry.Term > term {
			err = fmt.Errorf("entry %d is of a term that has not begun", index)
		}
		if !errors.Is(err, raft.ErrLogNotFound) {
			flaw = cmp.Or(flaw, err)
		}
		return err == nil
	}
	gap := last
	for gap > 0 && isSound(gap) {
		gap--
	}
	for first < gap && isSound(first) {
		first++
	}
	if flaw == nil && (gap > covered || gap == last && last > 0) {
		return fmt.Errorf("entry %d is in neither the log nor a sound snapshot", gap)
	}
	return flaw
}

func unlessAbsent(err error) error {
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return nil
	}
	return err
}

// setAside makes room for a server to join its group anew. It keeps the directory, in case no other server has a log.
func setAside(directory string) error {
	if err := os.RemoveAll(directory + asideSuffix); err != nil {
		return err
	}
	return os.Rename(directory, directory+asideSuffix)
}
