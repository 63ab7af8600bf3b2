package scratch

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// File is a run of numbered values. They can be read once it is sealed, and no more can be added then.
type File struct {
	disk   *Disk
	number uint64

	lock sync.Mutex
	// writer is nil once the file is sealed or removed.
	writer *sstable.Writer
	values uint32
}

// Create starts a file.
func (d *Disk) Create() (*File, error) {
	if err := d.open(); err != nil {
		return nil, d.explain(err)
	}
	f := &File{disk: d, number: d.files.Add(1)}
	return f, d.use(func() error {
		file, err := d.options.FS.Create(f.draft(), vfs.WriteCategoryUnspecified)
		if err == nil {
			f.writer = sstable.NewWriter(objstorageprovider.NewFileWritable(file), d.options.MakeWriterOptions(0, d.db.TableFormat()))
		}
		return err
	})
}

// draft returns the path that the file has until it is sealed.
func (f *File) draft() string {
	return filepath.Join(f.disk.directory.path, fmt.Sprint("draft-", f.number))
}

func key(file uint64, value uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(make([]byte, 0, 8+4), file), value)
}

// Append adds a copy of a value, and returns its number.
func (f *File) Append(value []byte) (uint32, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.writer == nil {
		return 0, os.ErrClosed
	}
	f.values++
	return f.values, f.disk.explain(f.writer.Set(key(f.number, f.values), value))
}

// Seal makes the values readable.
func (f *File) Seal() error {
	f.lock.Lock()
	defer f.lock.Unlock()
	writer := f.writer
	if f.writer = nil; writer == nil {
		return os.ErrClosed
	}
	if err := writer.Close(); err != nil {
		return f.disk.explain(err)
	}
	return f.disk.use(func() error { return f.disk.db.Ingest(context.Background(), []string{f.draft()}) })
}

// Read appends a value to buffer.
func (f *File) Read(number uint32, buffer []byte) ([]byte, error) {
	err := f.disk.use(func() error {
		value, closer, err := f.disk.db.Get(key(f.number, number))
		if err != nil {
			return err
		}
		buffer = append(buffer, value...)
		return closer.Close()
	})
	return buffer, err
}

// Remove frees the file's space. If that fails, the space is lost only until the disk is closed.
func (f *File) Remove() {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.writer != nil {
		_, f.writer = f.writer.Close(), nil
	}
	_ = f.disk.use(func() error {
		_ = os.Remove(f.draft()) // It is gone if it was sealed.
		return f.disk.db.Excise(context.Background(), pebble.KeyRange{Start: key(f.number, 0), End: key(f.number+1, 0)})
	})
}
