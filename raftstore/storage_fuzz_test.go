package raftstore

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
)

func sealedLog(f *testing.F) *sealed {
	f.Helper()
	bolt, err := raftboltdb.New(raftboltdb.Options{Path: filepath.Join(f.TempDir(), logFile), NoSync: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = bolt.Close() })
	return &sealed{BoltStore: bolt}
}

// FuzzSealedValue holds that a value comes back as it was set, and that no damaged byte makes it another.
func FuzzSealedValue(f *testing.F) {
	log, key := sealedLog(f), []byte(termKey)
	f.Add(number(3), uint(0), byte(1))
	f.Add([]byte{}, uint(2), byte(0x80))
	f.Add([]byte(sealVersion+"12345678"), uint(20), byte(4))
	f.Fuzz(func(t *testing.T, value []byte, at uint, flip byte) {
		check(t, log.Set(key, value))
		stored, err := log.BoltStore.Get(key)
		check(t, err)
		stored[at%uint(len(stored))] ^= flip
		check(t, log.BoltStore.Set(key, stored))
		if got, err := log.Get(key); (flip == 0 || !errors.Is(err, errSeal)) && (err != nil || !bytes.Equal(got, value)) {
			t.Errorf("%q came back as %q: %v", value, got, err)
		}
	})
}

// FuzzSealedEntry holds that an entry with the seal of another is refused.
func FuzzSealedEntry(f *testing.F) {
	log := sealedLog(f)
	f.Add(uint64(1), byte(0), []byte("a"), uint64(1), byte(0), []byte("a"))
	f.Add(uint64(1), byte(0), []byte("a"), uint64(2), byte(0), []byte("a"))
	f.Add(uint64(1), byte(0), []byte("a"), uint64(1), byte('a'), []byte{})
	f.Fuzz(func(t *testing.T, term uint64, kind byte, data []byte, otherTerm uint64, otherKind byte, otherData []byte) {
		var stored, got raft.Log
		check(t, log.StoreLog(&raft.Log{Index: 1, Term: term, Type: raft.LogType(kind), Data: data}))
		check(t, log.BoltStore.GetLog(1, &stored))
		stored.Term, stored.Type, stored.Data = otherTerm, raft.LogType(otherKind), otherData
		check(t, log.BoltStore.StoreLog(&stored))
		err, same := log.GetLog(1, &got), term == otherTerm && kind == otherKind && bytes.Equal(data, otherData)
		if same && (err != nil || !bytes.Equal(got.Data, data) || got.Extensions != nil) || !same && !errors.Is(err, errSeal) {
			t.Errorf("%+v came back as %+v: %v", stored, got, err)
		}
	})
}
