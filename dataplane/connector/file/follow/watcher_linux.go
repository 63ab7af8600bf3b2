package follow

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// openEvents returns nil if the system has no more to give.
func openEvents() *os.File {
	descriptor, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), "inotify")
}

// control lends out a descriptor. Asking for it with Fd would make its reads block a thread.
func control(events *os.File, use func(descriptor int)) {
	if raw, err := events.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { use(int(descriptor)) }) // It fails only once the file is closed.
	}
}

// addWatch takes only local file systems, since the others do not tell of what another machine writes.
func addWatch(events *os.File, path string, isDirectory bool) (watch int32, ok bool) {
	local := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.OVERLAYFS_SUPER_MAGIC}
	var system unix.Statfs_t
	if unix.Statfs(path, &system) != nil || !slices.Contains(local, uint32(system.Type)) {
		return 0, false
	}
	mask := uint32(unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_MOVE_SELF)
	if isDirectory {
		mask = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
	}
	control(events, func(descriptor int) {
		added, err := unix.InotifyAddWatch(descriptor, path, mask)
		watch, ok = int32(added), err == nil
	})
	return watch, ok
}

func removeWatch(events *os.File, watch int32) {
	control(events, func(descriptor int) {
		_, _ = unix.InotifyRmWatch(descriptor, uint32(watch)) // It may have gone with its file.
	})
}

func readEvents(events *os.File, ring func(watched)) {
	const lengthAt = 12
	buffer := make([]byte, 16<<10)
	for size, err := events.Read(buffer); err == nil; size, err = events.Read(buffer) {
		for rest := buffer[:size]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[lengthAt:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			ring(watched{int32(binary.NativeEndian.Uint32(rest)), string(name)})
			rest = rest[end:]
		}
	}
}
