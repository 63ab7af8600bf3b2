package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// IsDevice reports whether url names something that takes rows at once and for good, such as a pipe.
func IsDevice(url string) bool {
	_, inherited := descriptorOf(url)
	info, err := os.Stat(url)
	return inherited || err == nil && isDevice(info)
}

// isDevice is true of pipes and sockets too.
func isDevice(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }

// descriptorOf returns the descriptor of this process that url names, if it names one.
func descriptorOf(url string) (int, bool) {
	switch directory, name := filepath.Split(url); {
	case url == "/dev/stdout":
		return syscall.Stdout, true
	case url == "/dev/stderr":
		return syscall.Stderr, true
	case directory == "/dev/fd/" || directory == "/proc/self/fd/":
		descriptor, err := strconv.Atoi(name)
		return descriptor, err == nil
	default:
		return 0, false
	}
}
