package filesink

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

var errBusy = errors.New("another run is writing it; wait for that run or choose another path")

// claim opens path and locks it against other runs. The lock ends when the
// file is closed or the process dies, so a killed run blocks nobody.
func claim(path string, flags int, mode fs.FileMode) (*os.File, error) {
	opened, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	if !lock(opened, syscall.LOCK_EX) {
		return nil, errors.Join(errBusy, opened.Close())
	}
	// The run that held the lock a moment ago may have renamed or removed the file.
	if info, err := opened.Stat(); err != nil || !isFile(path, info) {
		return nil, errors.Join(errBusy, opened.Close())
	}
	return opened, nil
}

// lock reports false if another holds a lock in the way. A file system without locks is still worth writing to.
func lock(file *os.File, kind int) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// isFile reports whether path leads to the file that info describes.
func isFile(path string, info fs.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, info)
}

// isClaimed looks with a shared lock, so that one who is frozen while looking does not pass for a claimant.
func isClaimed(path string) bool {
	opened, err := os.Open(path)
	if err != nil {
		return false
	}
	claimed := !lock(opened, syscall.LOCK_SH)
	_ = opened.Close() // It was only looked at.
	return claimed
}

// removeLeftover removes the work file of a run that was killed, and fails if the run lives.
func removeLeftover(work string) error {
	leftover, err := claim(work, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(os.Remove(work), leftover.Close())
}
