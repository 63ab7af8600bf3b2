package raftstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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

// examine reads all that Raft will, and returns errDamaged if any of it is not as it was written. It changes no file.
func examine(directory string) error {
	if !exists(filepath.Join(directory, snapshotsFolder)) {
		return nil
	}
	info, err := os.Stat(filepath.Join(directory, logFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		err = errors.New(logFile + " is empty or gone")
	} else if err == nil {
		err = readThrough(directory)
	}
	// What the system refuses says nothing of the content.
	if _, refused := errors.AsType[syscall.Errno](err); err == nil || refused || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", errDamaged, err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readThrough(directory string) (err error) {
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
	covered, err := readSnapshots(directory, log)
	if err == nil {
		err = readLog(log, covered)
	}
	if err != nil {
		return err
	}
	options.PreLoadFreelist = true
	return checkPages(path, options)
}

// readSnapshots returns the index of the one that Raft will start from: the latest whose state is sound.
func readSnapshots(directory string, seals raft.StableStore) (covered uint64, err error) {
	latest, err := seals.Get([]byte(snapshotKey))
	if unlessAbsent(err) != nil {
		return 0, err
	}
	store, err := openSnapshots(directory)
	if err != nil {
		return 0, err
	}
	snapshots, err := store.List()
	for _, meta := range snapshots {
		seal := snapshotSeal(meta.Index, meta.Configuration, meta.ConfigurationIndex)
		if !strings.HasPrefix(meta.ID, fmt.Sprintf("%d-%d-", meta.Term, meta.Index)) ||
			!exists(filepath.Join(directory, snapshotsFolder, meta.ID)) ||
			bytes.HasPrefix(latest, number(meta.Index)) && !bytes.Equal(latest, seal) {
			return 0, fmt.Errorf("the description of a snapshot %w", errSeal)
		}
		if _, state, err := store.Open(meta.ID); err == nil {
			return meta.Index, state.Close()
		} else if _, refused := errors.AsType[syscall.Errno](err); refused && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	if len(snapshots) > 0 {
		return 0, errors.New("no snapshot matches its checksum")
	}
	return 0, err
}

// readLog demands every entry after those that a snapshot has covered, and that those which are left of the others are sound.
func readLog(log *sealed, covered uint64) error {
	first, firstErr := log.FirstIndex()
	last, lastErr := log.LastIndex()
	term, err := log.GetUint64([]byte(termKey))
	if err = cmp.Or(firstErr, lastErr, unlessAbsent(err)); err != nil {
		return err
	}
	for index := min(max(first, 1), covered+1); index <= last; index++ {
		var entry raft.Log
		if err := log.GetLog(index, &entry); errors.Is(err, raft.ErrLogNotFound) && (index > covered || index == last) {
			return fmt.Errorf("entry %d is in neither the log nor a sound snapshot", index)
		} else if err != nil && !errors.Is(err, raft.ErrLogNotFound) {
			return err
		} else if entry.Term > term {
			return fmt.Errorf("entry %d is of a term that has not begun", index)
		}
	}
	for _, key := range []string{versionKey, identityKey, "LastVoteTerm", "LastVoteCand"} {
		if _, err := log.Get([]byte(key)); unlessAbsent(err) != nil {
			return err
		}
	}
	return nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return nil
	}
	return err
}

// checkPages finds what would show only at a later write, such as a page that is both free and in use.
func checkPages(path string, options *bbolt.Options) error {
	db, err := bbolt.Open(path, 0, options)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // It was only read.
	return db.View(func(tx *bbolt.Tx) (flaw error) {
		if err := checkHeaders(tx); err != nil {
			return err
		}
		for found := range tx.Check() {
			flaw = cmp.Or(flaw, found)
		}
		return flaw
	})
}

// checkHeaders comes before Bolt's own check, which runs where no panic can
// be caught, and takes memory for each page that another claims to span.
func checkHeaders(tx *bbolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	size := tx.DB().Info().PageSize
	for id, pages := 0, int(tx.Size())/size; id < pages; id++ {
		var ownID uint64 // A page starts with it.
		page, err := tx.Page(id)
		if err == nil && page.Type == "free" {
			continue
		}
		header := io.NewSectionReader(file, int64(id*size), int64(size))
		if err := cmp.Or(err, binary.Read(header, binary.NativeEndian, &ownID)); err != nil {
			return err
		}
		if id += page.OverflowCount; id >= pages || ownID != uint64(page.ID) || strings.HasPrefix(page.Type, "unknown") {
			return fmt.Errorf("page %d has a bad header", page.ID)
		}
	}
	return nil
}

// setAside makes room for a server to join its group anew. It keeps the directory, in case no other server has a log.
func setAside(directory string) error {
	if err := os.RemoveAll(directory + asideSuffix); err != nil {
		return err
	}
	return os.Rename(directory, directory+asideSuffix)
}
