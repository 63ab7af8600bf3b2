// Package scratch keeps, in Pebble, the values that a process has no memory for and does not need after it ends.
//
// Values are written in files, each an sstable with a range of keys of its own. A file is ingested whole and excised
// whole, so nothing passes through a memtable or a log, nothing is compacted, and space comes back at once.
// Everything here is safe for concurrent use.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

const (
	directoryPattern = "tsalps-spill-*"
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

	// lock is held for reading while db is in use.
	lock   sync.RWMutex
	closed bool
	// directory is locked for as long as it is open, which tells other processes that it is not left over.
	directory *os.File
	db        *pebble.DB
	options   *pebble.Options
}

// New returns a disk under parent, and removes in the background what processes that crashed have left there.
func New(parent string) *Disk {
	go sweep(parent)
	return &Disk{parent: parent}
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // Where nothing can be read, nothing was left.
	for _, entry := range entries {
		if ours, _ := filepath.Match(directoryPattern, entry.Name()); !ours {
			continue
		}
		directory, err := os.OpenFile(filepath.Join(parent, entry.Name()), syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		// An empty one may be so new that it has no lock yet.
		if names, _ := directory.Readdirnames(1); len(names) > 0 && claim(directory) == nil {
			_ = os.RemoveAll(directory.Name()) // The next process tries again.
		}
		_ = directory.Close()
	}
}

func claim(directory *os.File) error {
	return syscall.Flock(int(directory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// open does nothing once it has worked.
func (d *Disk) open() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.db != nil || d.closed {
		return nil
	}
	path, err := os.MkdirTemp(d.parent, directoryPattern)
	if err != nil {
		return err
	}
	if d.directory, err = os.Open(path); err == nil {
		err = claim(d.directory)
	}
	if err == nil {
		d.options = newOptions()
		d.db, err = pebble.Open(path, d.options)
	}
	if err != nil {
		_, _ = os.RemoveAll(path), d.directory.Close()
	}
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
		return fmt.Errorf("state has outgrown the memory budget, and the disk of %s is full; free some space, %s", d.parent, advice)
	default:
		return fmt.Errorf("state has outgrown the memory budget, and cannot be kept in %s: %w; %s", d.parent, err, advice)
	}
}

// Close removes the directory. All later use fails.
func (d *Disk) Close() {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.db != nil && !d.closed {
		// What cannot be removed now is swept by the next process.
		_, _, _ = d.db.Close(), os.RemoveAll(d.directory.Name()), d.directory.Close()
	}
	d.closed = true
}

// silent keeps Pebble's notes off the terminal.
type silent struct{}

func (silent) Infof(string, ...any)              {}
func (silent) Errorf(string, ...any)             {}
func (silent) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
