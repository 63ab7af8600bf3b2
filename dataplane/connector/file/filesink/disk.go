package filesink

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// fewFiles is the most files that are synced one by one, where a whole file system can be synced at once.
const fewFiles = 64

// Disk makes what has been written to many files durable together. Any goroutine may call its methods.
type Disk struct {
	lock sync.Mutex
	// unsynced has the device of each file and directory that has changed.
	unsynced map[string]uint64
}

func (d *Disk) note(path string, device uint64, isNew bool) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.unsynced == nil {
		d.unsynced = map[string]uint64{}
	}
	if d.unsynced[path] = device; isNew {
		d.unsynced[filepath.Dir(path)] = device
	}
}

// Sync covers all writes that ended before it began. Calls must not overlap.
func (d *Disk) Sync() error {
	d.lock.Lock()
	unsynced := d.unsynced
	d.unsynced = nil
	d.lock.Unlock()
	whole, done := canSyncWhole && len(unsynced) > fewFiles, map[uint64]bool{}
	for path, device := range unsynced {
		if done[device] {
			continue
		}
		opened, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue // Its next write tells its own pipelines.
		} else if err != nil {
			return file.Cannot("write", path, err)
		}
		if done[device] = whole; whole {
			err = syncWhole(opened)
		} else {
			err = opened.Sync()
		}
		if err = errors.Join(err, opened.Close()); err != nil {
			return file.Cannot("write", path, err)
		}
	}
	return nil
}
