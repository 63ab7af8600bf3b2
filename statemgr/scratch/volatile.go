package scratch

import (
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// volatileFS leaves out what serves only to open a store again: it syncs nothing, and keeps no manifest.
// That also keeps a full disk an ordinary error, where Pebble would end the process over a manifest that it cannot write.
type volatileFS struct{ vfs.FS }

func newVolatileFS() vfs.FS { return volatileFS{vfs.Default} }

func (fs volatileFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := unsync(fs.FS.Create(name, category))
	if err == nil && strings.HasPrefix(filepath.Base(name), "MANIFEST") {
		return unwritten{file}, nil
	}
	return file, err
}

func (fs volatileFS) OpenDir(name string) (vfs.File, error) { return unsync(fs.FS.OpenDir(name)) }

func unsync(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsynced{file}, nil
}

type unsynced struct{ vfs.File }

func (unsynced) Sync() error                { return nil }
func (unsynced) SyncData() error            { return nil }
func (unsynced) SyncTo(int64) (bool, error) { return true, nil }

type unwritten struct{ vfs.File }

func (unwritten) Write(data []byte) (int, error) { return len(data), nil }
