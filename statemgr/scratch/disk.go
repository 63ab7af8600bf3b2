// Package scratch keeps, in Pebble, the values that a process has no memory for and does not need after it ends.
//
// Values are written in files, each an sstable with a range of keys of its own. A file is ingested whole and excised
// whole, so nothing passes through a memtable or a log, nothing is compacted, and space comes back at once.
// Everything here is safe for concurrent use.
package scratch

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

const (
	// cacheBytes is for the indexes of files. Values are cached by the system, whose cache is not the process's memory.
	cacheBytes    = 2 << 20
	memTableBytes = 64 << 10
	openFiles     = 512
)

var errClosed = errors.New("the process is ending")

// Disk is a private directory, which is made when the first file is.
type Disk struct {
	parent string
	files  atomic.Uint64
	// opened spares a new file the wait for all who read or write.
	opened atomic.Bool

	// lock is held for reading while db is in use.
	lock      sync.RWMutex
	closed    bool
	directory *directory
	db        *pebble.DB
	options   *pebble.Options
}

// New returns a disk under parent, and removes in the background what processes that crashed have left there.
func New(parent string) *Disk {
	go sweep(parent)
	return &Disk{parent: parent}
}

// open does nothing once it has worked.
func (d *Disk) open() (err error) {
	if d.opened.Load() {
		return nil
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.db != nil || d.closed {
		return nil
	}
	if d.directory, err = makeDirectory(d.parent); err != nil {
		return err
	}
	d.options = newOptions()
	if d.db, err = pebble.Open(d.directory.path, d.options); err != nil {
		d.directory.remove()
	}
	d.opened.Store(err == nil)
	return err
}

func newOptions() *pebble.Options {
	options := &pebble.Options{
		FS: newVolatileFS(), FormatMajorVersion: pebble.FormatVirtualSSTables, Logger: silent{},
		CacheSize: cacheBytes, MemTableSize: memTableBytes, MaxOpenFiles: openFiles, MaxManifestFileSize: 1 << 62,
		DisableWAL: true, DisableAutomaticCompactions: true, DisableTableStats: true,
		// A read that finds damage fails. By default it would end the process.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	options.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	options.Experimental.CompactionScheduler = noCompactions{}
	options.EnsureDefaults()
	return options
}

// use runs work unless the disk is closed, and explains its error.
func (d *Disk) use(work func() error) error {
	d.lock.RLock()
	defer d.lock.RUnlock()
	if d.closed {
		return errClosed
	}
	return d.explain(work())
}

func (d *Disk) explain(err error) error {
	const advice = "raise --memory, or name another directory with --data or, without that, TMPDIR"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("state has outgrown the memory budget, and the disk of %s is full; free some space, %s (%w)",
			d.parent, advice, err)
	default:
		return fmt.Errorf("state has outgrown the memory budget, and cannot be kept in %s: %w; %s", d.parent, err, advice)
	}
}

// Close removes the directory. All later use fails.
func (d *Disk) Close() {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.db != nil && !d.closed {
		_ = d.db.Close() // Nothing in it is needed again.
		d.directory.remove()
	}
	d.closed = true
}

// silent keeps Pebble's notes off the terminal.
type silent struct{}

func (silent) Infof(string, ...any)              {}
func (silent) Errorf(string, ...any)             {}
func (silent) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// noCompactions takes the place of Pebble's scheduler, which wakes ten times a second even when it has nothing to do.
type noCompactions struct{}

func (noCompactions) Register(int, pebble.DBForCompaction)              {}
func (noCompactions) Unregister()                                       {}
func (noCompactions) TrySchedule() (bool, pebble.CompactionGrantHandle) { return false, nil }
func (noCompactions) UpdateGetAllowedWithoutPermission()                {}
