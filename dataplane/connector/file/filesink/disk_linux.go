package filesink

import (
	"os"

	"golang.org/x/sys/unix"
)

const canSyncWhole = true

// syncWhole syncs the file system that holds a file.
func syncWhole(file *os.File) error { return unix.Syncfs(int(file.Fd())) }
