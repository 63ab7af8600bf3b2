package file

import (
	"io/fs"
	"syscall"
)

// Identity stays with a file when it is renamed. No other file can get it while this one is open.
type Identity struct{ Device, Inode uint64 }

// IdentityOf returns that of the file which info describes.
func IdentityOf(info fs.FileInfo) Identity {
	stat := info.Sys().(*syscall.Stat_t)
	return Identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS.
}
