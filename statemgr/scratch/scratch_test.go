package scratch

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func write(disk *Disk, values ...[]byte) (*File, error) {
	file, err := disk.Create()
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		if _, err := file.Append(value); err != nil {
			return file, err
		}
	}
	return file, file.Seal()
}

func mustWrite(t *testing.T, disk *Disk, values ...[]byte) *File {
	t.Helper()
	file, err := write(disk, values...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func bytesUnder(parent string) (size int64) {
	_ = filepath.WalkDir(parent, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func TestADiskIsMadeOnNeedIsPrivateAndGivesItsSpaceBack(t *testing.T) {
	parent, large := t.TempDir(), bytes.Repeat([]byte("x"), 1<<20)
	disk := New(parent)
	defer disk.Close()
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Fatalf("before any use there is %v", entries)
	}
	first, second := mustWrite(t, disk, large), mustWrite(t, disk, []byte("a"), []byte("b"))
	if info, err := os.Stat(disk.directory.path); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("its directory is %v: %v", info.Mode(), err)
	}
	first.Remove()
	for began := time.Now(); bytesUnder(parent) > int64(len(large)); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("a removed file still takes its space")
		}
	}
	if value, err := second.Read(2, nil); err != nil || string(value) != "b" {
		t.Errorf("it read %q: %v", value, err)
	}
	disk.Close()
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Errorf("after the end there is %v", entries)
	}
	if _, err := second.Read(2, nil); err == nil {
		t.Error("it reads after the end")
	}
}

func TestSweepingRemovesOnlyWhatAnEndedProcessHasLeft(t *testing.T) {
	parent, elsewhere := t.TempDir(), t.TempDir()
	made := func(parent string) *directory {
		d, err := makeDirectory(parent)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(d.release)
		return d
	}
	live, left, linked, unfinished := made(parent), made(parent), made(elsewhere), made(parent)
	users := filepath.Join(parent, directoryPrefix+"1", "notes")
	err := errors.Join(
		os.MkdirAll(users, 0o700), os.Symlink(linked.path, filepath.Join(parent, directoryPrefix+"2")), unfinished.mark.Truncate(0),
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range []*directory{left, linked, unfinished} {
		d.release()
	}
	sweep(parent)
	for path, stays := range map[string]bool{
		live.mark.Name(): true, linked.mark.Name(): true, unfinished.path: true, users: true, left.path: false,
	} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAnOpenDiskHasNoTicker(t *testing.T) {
	disk := New(t.TempDir())
	defer disk.Close()
	mustWrite(t, disk, []byte("a"))
	stacks := make([]byte, 1<<20)
	if stacks = stacks[:runtime.Stack(stacks, true)]; bytes.Contains(stacks, []byte("ConcurrencyLimitScheduler")) {
		t.Errorf("Pebble's scheduler runs:\n%s", stacks)
	}
}

func TestAFullDiskIsExplainedAndWorksAgainOnceThereIsSpace(t *testing.T) {
	disk := New(t.TempDir())
	defer disk.Close()
	mustWrite(t, disk, []byte("a"))
	roomy := disk.options.FS
	disk.options.FS = errorfs.Wrap(roomy, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite {
			return syscall.ENOSPC
		}
		return nil
	}))
	file, err := write(disk, make([]byte, 1<<20), make([]byte, 1<<20))
	if file.Remove(); err == nil || !strings.Contains(err.Error(), "is full; free some space") {
		t.Errorf("it said %v", err)
	}
	disk.options.FS = roomy
	mustWrite(t, disk, []byte("b"))
}
