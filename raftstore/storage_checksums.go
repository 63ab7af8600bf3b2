package raftstore

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"github.com/zeebo/xxh3"
)

// Bolt has no checksums for what it holds, so each entry and value gets a seal: sealVersion and then
// an XXH3 hash. What a release without seals has written has none, and is taken as it is.
const (
	sealVersion = "tsr1"
	sealBytes   = len(sealVersion) + 8
	// termKey is Raft's own.
	termKey = "CurrentTerm"
	// snapshotKey holds the id of each snapshot, followed by the seal of its description.
	snapshotKey = "tsalps-snapshot"
)

var errSeal = errors.New("does not match its checksum")

func sealOf(parts ...[]byte) []byte {
	var hash xxh3.Hasher
	for _, part := range parts {
		_, _ = hash.Write(part) // A hash takes everything.
	}
	return binary.BigEndian.AppendUint64([]byte(sealVersion), hash.Sum64())
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// sealed is Raft's log and its stable store in one Bolt file.
type sealed struct {
	*raftboltdb.BoltStore
	// failures gives the error of a write to those who are receiving at that moment.
	failures chan error

	mutex sync.Mutex
	// unsavedTerm is one that the disk has not taken, or nil.
	unsavedTerm []byte
}

func entrySeal(entry *raft.Log) []byte {
	return sealOf(number(entry.Index), number(entry.Term), []byte{byte(entry.Type)}, entry.Data)
}

func (s *sealed) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

// StoreLogs seals copies, since Raft sends the entries themselves to other servers.
func (s *sealed) StoreLogs(entries []*raft.Log) error {
	if err := s.saveTerm(nil); err != nil {
		return err
	}
	copies := make([]*raft.Log, len(entries))
	for i, entry := range entries {
		copies[i] = new(*entry)
		copies[i].Extensions = entrySeal(entry)
	}
	return s.announce(s.BoltStore.StoreLogs(copies))
}

// announce passes on the outcome of a write. Raft keeps those of an election to itself.
func (s *sealed) announce(err error) error {
	for err != nil {
		select {
		case s.failures <- err:
		default:
			return err
		}
	}
	return nil
}

func (s *sealed) GetLog(index uint64, entry *raft.Log) error {
	if err := s.BoltStore.GetLog(index, entry); err != nil {
		return err
	}
	seal := entry.Extensions
	if entry.Extensions = nil; entry.Index != index || len(seal) > 0 && !bytes.Equal(seal, entrySeal(entry)) {
		return fmt.Errorf("entry %d %w", index, errSeal)
	}
	return nil
}

func (s *sealed) Set(key, value []byte) error {
	if err := s.saveTerm(nil); err != nil {
		return err
	}
	return s.put(key, value)
}

func (s *sealed) put(key, value []byte) error {
	return s.announce(s.BoltStore.Set(key, slices.Concat(value, sealOf(key, value))))
}

func (s *sealed) Get(key []byte) ([]byte, error) {
	stored, err := s.BoltStore.Get(key)
	if err != nil || len(stored) < sealBytes {
		return stored, err
	}
	value, seal := stored[:len(stored)-sealBytes], stored[len(stored)-sealBytes:]
	// Either half of a seal shows that it is one, so damage to the other is noticed.
	switch want := sealOf(key, value); {
	case bytes.Equal(seal[len(sealVersion):], want[len(sealVersion):]):
		return value, nil
	case bytes.HasPrefix(seal, []byte(sealVersion)):
		return nil, fmt.Errorf("%q %w", key, errSeal)
	}
	return stored, nil
}

// SetUint64 does not fail for a term, at which Raft would panic. A term matters only with the
// votes and entries that are stored in it, and those fail until the disk has taken it.
func (s *sealed) SetUint64(key []byte, value uint64) error {
	if string(key) != termKey {
		return s.Set(key, number(value))
	}
	_ = s.saveTerm(number(value))
	return nil
}

// saveTerm stores a new term or, given nil, any that is still unsaved.
func (s *sealed) saveTerm(term []byte) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if term != nil {
		s.unsavedTerm = term
	}
	if s.unsavedTerm != nil {
		if err = s.put([]byte(termKey), s.unsavedTerm); err == nil {
			s.unsavedTerm = nil
		}
	}
	return err
}

func (s *sealed) GetUint64(key []byte) (value uint64, err error) {
	stored, err := s.Get(key)
	if err == nil && len(stored) != binary.Size(value) {
		err = fmt.Errorf("%q %w", key, errSeal)
	}
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(stored), nil
}

// sealedSnapshots seals the description of a snapshot, which names the servers. Raft has a checksum only for the state.
type sealedSnapshots struct {
	raft.SnapshotStore
	seals raft.StableStore
}

func snapshotSeal(id string, servers raft.Configuration, since uint64) []byte {
	described, _ := json.Marshal(servers) // Strings and numbers always encode.
	return append([]byte(id), sealOf(described, number(since))...)
}

// findSeal returns the part of seals that is about a snapshot, which is empty if a release that kept fewer has made that.
func findSeal(seals []byte, id string) []byte {
	at := bytes.Index(seals, []byte(id+sealVersion))
	if at < 0 {
		return nil
	}
	return seals[at:min(at+len(id)+sealBytes, len(seals))]
}

// Create keeps the seals of the older snapshots, since Raft falls back on those if the new one is cut short or damaged.
func (s sealedSnapshots) Create(
	version raft.SnapshotVersion, index, term uint64, servers raft.Configuration, since uint64, network raft.Transport,
) (raft.SnapshotSink, error) {
	older, listErr := s.List()
	before, err := s.seals.Get([]byte(snapshotKey))
	if err := errors.Join(listErr, unlessAbsent(err)); err != nil {
		return nil, err
	}
	sink, err := s.SnapshotStore.Create(version, index, term, servers, since, network)
	if err != nil {
		return nil, err
	}
	seals := snapshotSeal(sink.ID(), servers, since)
	for _, meta := range older {
		seals = append(seals, findSeal(before, meta.ID)...)
	}
	if err := s.seals.Set([]byte(snapshotKey), seals); err != nil {
		return nil, errors.Join(err, sink.Cancel())
	}
	return sink, nil
}
