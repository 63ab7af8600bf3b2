package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// forgetful is a store that takes anything.
type forgetful struct{ blob.Store }

func (forgetful) Put(context.Context, string, []byte) error      { return nil }
func (forgetful) List(context.Context, string) ([]string, error) { return nil, nil }

// FuzzBackup varies the state and the archive before it. It packs them afresh, since no fuzzer gets past a checksum.
func FuzzBackup(f *testing.F) {
	released, err := os.ReadFile("../testdata/backup.tar.gz")
	if err != nil {
		f.Fatal(err)
	}
	packed, err := gzip.NewReader(bytes.NewReader(released))
	var state []byte
	for archive, name := tar.NewReader(packed), ""; name != stateEntry && err == nil; {
		name, state, err = nextEntry(archive)
	}
	var blobs bytes.Buffer
	archive := tar.NewWriter(&blobs)
	if err := errors.Join(err, addEntry(archive, blobsFolder+"p/1", []byte("state")), archive.Flush()); err != nil {
		f.Fatal(err)
	}
	f.Add(blobs.Bytes(), state)
	f.Add([]byte{}, state)
	f.Fuzz(func(t *testing.T, blobs, encoded []byte) {
		var backup bytes.Buffer
		packed, _ := gzip.NewWriterLevel(&backup, gzip.HuffmanOnly)
		_, _ = io.Copy(packed, bytes.NewReader(blobs))
		archive := tar.NewWriter(packed)
		if err := errors.Join(addEntry(archive, stateEntry, encoded), archive.Close(), packed.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(t.Context(), &backup, forgetful{}, ""); err != nil && !errors.Is(err, view.ErrInvalid) {
			t.Fatalf("the fault is not said to be the backup's: %v", err)
		}
	})
}
