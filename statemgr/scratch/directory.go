package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	directoryPrefix = "tsalps-spill-"
	// The mark tells a directory of ours from any other of such a name. It is locked first and written then,
	// so one that has its text and no lock was left by a process that has ended.
	markName = "tsalps-scratch"
	markText = "This is state that a tsalps process had no memory for. It is of no use once that process has ended.\n"
)

// directory is one that this process has locked.
type directory struct {
	path string
	// The lock on mark reaches other machines that share the disk, and that on self keeps systemd from cleaning up.
	self, mark *os.File
}

func makeDirectory(parent string) (*directory, error) {
	path, err := os.MkdirTemp(parent, directoryPrefix)
	if err != nil {
		return nil, err
	}
	d := &directory{path: path}
	if err = d.claim(os.O_CREATE); err == nil {
		_, err = d.mark.WriteString(markText)
	}
	if err != nil {
		d.remove()
		return nil, err
	}
	return d, nil
}

func (d *directory) claim(markFlag int) (err error) {
	if d.self, err = openLocked(d.path, syscall.O_DIRECTORY); err == nil {
		d.mark, err = openLocked(filepath.Join(d.path, markName), os.O_RDWR|markFlag)
	}
	return err
}

// openLocked returns the file even if another has its lock.
func openLocked(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func (d *directory) release() { _, _ = d.mark.Close(), d.self.Close() }

// remove takes the mark last, so that the next process sweeps what this one is kept from removing.
func (d *directory) remove() {
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		if entry.Name() != markName {
			_ = os.RemoveAll(filepath.Join(d.path, entry.Name()))
		}
	}
	d.release()
	_ = os.RemoveAll(d.path)
}

// sweep removes the directories that this user's processes have left behind.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // Where nothing can be read, nothing was left.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), directoryPrefix) {
			continue
		}
		d := &directory{path: filepath.Join(parent, entry.Name())}
		if d.isOurs() && d.claim(0) == nil {
			d.remove()
		} else {
			d.release()
		}
	}
}

func (d *directory) isOurs() bool {
	var self syscall.Stat_t
	if syscall.Lstat(d.path, &self) != nil || int(self.Uid) != os.Geteuid() {
		return false
	}
	mark, err := os.Lstat(filepath.Join(d.path, markName))
	return err == nil && mark.Size() > 0
}
