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
	_, inherited := DescriptorOf(url)
	info, err := os.Stat(url)
	return inherited || err == nil && IsSpecial(info)
}

// IsSpecial reports whether info is that of a device, a pipe or a socket.
func IsSpecial(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }

// DescriptorOf returns the descriptor of this process that url names, if it names one.
func DescriptorOf(url string) (int, bool) {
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
