package filesink

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/format"
)

// inPlaceVersion starts the state of an inPlaceFile, which goes on with its size and its earlier file as varints, and its flags.
const inPlaceVersion = 1

// inPlaceFile writes a plain file in place, with no descriptor between two writes, so that there can be any number of them.
// Under checkpoints it must be given only rows that one holds, and only once one holds its first state. Then every
// attempt writes the same bytes at the same offsets, and it does not matter how often, or how late.
type inPlaceFile struct {
	url      string
	envelope *format.Envelope
	// disk is nil in a run that takes no checkpoints.
	disk *Disk
	// size is where the next rows go. The file may be as long as ceiling, if an earlier attempt got further.
	size, ceiling int64
	// earlier is the inode of a file that is to be replaced, or 0.
	earlier uint64
	// begun is set once the file has its head, and openLine while its last line has no newline.
	begun, openLine bool
	// work takes the rows of a run with no checkpoints until its first commit, if it starts a new file.
	work string
}

// CanPatch reports whether Patch can write url, which is no device.
func CanPatch(url string) bool {
	return !file.IsDirectoryURL(url) && compression.Of(url) == compression.None
}

// Patch returns a sink for a plain file that is cheap to keep. owed bounds what an earlier attempt wrote after state.
func Patch(
	url string, envelope *format.Envelope, existing file.Existing, disk *Disk, state []byte, owed int64,
) (connector.Sink, error) {
	p := &inPlaceFile{url: url, envelope: envelope, disk: disk}
	var err error
	if state == nil {
		err = p.start(existing)
	} else if err = p.resume(state); err == nil {
		p.ceiling = p.size + owed + int64(len(envelope.Head)+len("\n"))
	}
	if err != nil {
		return nil, file.Cannot("write", url, err)
	}
	return &guardedSink{name: url, sink: p}, nil
}

// start only looks, since an attempt that was frozen may get here long after its successor.
func (p *inPlaceFile) start(existing file.Existing) error {
	info, err := os.Stat(p.url)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(file.Resolve(p.url)), directoryMode)
	case err != nil:
	case info.IsDir():
		err = errDirectory(p.url)
	case isClaimed(p.url):
		err = errBusy
	case existing == file.Append:
		p.size, p.ceiling, p.openLine = info.Size(), info.Size(), !p.envelope.Binary && endsOpen(p.url, info.Size())
		p.begun, err = hasHead(p.url, *p.envelope, false)
		return err
	case info.Size() > 0:
		p.earlier = file.IdentityOf(info).Inode
	}
	if p.disk == nil {
		p.work = p.workPath()
	}
	return err
}

func (p *inPlaceFile) workPath() string {
	directory, name := filepath.Split(file.Resolve(p.url))
	return directory + file.WorkName(name)
}

func (p *inPlaceFile) Seal() ([]byte, error) {
	state := binary.AppendUvarint(binary.AppendUvarint([]byte{inPlaceVersion}, uint64(p.size)), p.earlier)
	return binary.Append(state, binary.LittleEndian, [2]bool{p.begun, p.openLine})
}

func (p *inPlaceFile) resume(state []byte) error {
	fields, known := bytes.CutPrefix(state, []byte{inPlaceVersion})
	size, first := binary.Uvarint(fields)
	earlier, second := binary.Uvarint(fields[max(first, 0):])
	if !known || first <= 0 || second <= 0 || len(fields) != first+second+2 || int64(size) < 0 {
		return errors.New("its checkpoint has a format that this version does not know; resume with the version that wrote it")
	}
	p.size, p.earlier, p.begun, p.openLine = int64(size), earlier, state[len(state)-2] != 0, state[len(state)-1] != 0
	return nil
}

func (p *inPlaceFile) Write(rows []byte) error {
	if !p.begun {
		rows = p.envelope.Open(rows)
	}
	if p.openLine {
		rows = append([]byte{'\n'}, rows...)
	}
	if err := p.put(rows); err != nil {
		return err
	}
	p.size, p.begun, p.openLine = p.size+int64(len(rows)), true, false
	return nil
}

// put writes text after the rows so far.
func (p *inPlaceFile) put(text []byte) error {
	path, flags, mode := p.url, os.O_WRONLY, fs.FileMode(fileMode)
	if p.size == 0 {
		flags |= os.O_CREATE
	}
	if p.work != "" {
		if path = p.work; p.size == 0 {
			flags, mode = flags|os.O_TRUNC, workMode(p.url)
		}
	} else if err := p.clear(); err != nil {
		return err
	}
	// With this flag Go does not set and clear it, which takes more calls than the writing does.
	target, err := os.OpenFile(path, flags|syscall.O_NONBLOCK, mode)
	if errors.Is(err, fs.ErrNotExist) && p.size > 0 {
		return fmt.Errorf("it is gone, and had %d bytes; put the file back, or write to a new path", p.size)
	} else if err != nil {
		return err
	}
	info, err := target.Stat()
	switch {
	case err != nil:
	case info.Size() < p.size || info.Size() > max(p.size, p.ceiling)+int64(len(p.envelope.Tail)):
		err = fmt.Errorf("it has %d bytes and should have %d; put the file back, or write to a new path", info.Size(), p.size)
	default:
		if _, err = target.WriteAt(text, p.size); p.disk != nil {
			p.disk.note(p.url, file.IdentityOf(info).Device, p.size == 0)
		}
	}
	return errors.Join(err, target.Close())
}

// clear puts an empty file in the place of the earlier one, unless an attempt has done so.
// The two exist side by side for a moment, so they cannot have the same inode.
func (p *inPlaceFile) clear() error {
	if p.earlier == 0 {
		return nil
	}
	if info, err := os.Stat(p.url); err == nil && file.IdentityOf(info).Inode == p.earlier {
		if err := os.WriteFile(p.workPath(), nil, fileMode); err != nil {
			return err
		}
		if err := p.install(p.workPath()); err != nil {
			return err
		}
	}
	p.earlier = 0
	return nil
}

// install gives a work file the name of the output, and the permissions of any earlier one.
func (p *inPlaceFile) install(work string) error {
	target := file.Resolve(p.url)
	// Opening it for writing respects a file that was made read-only.
	if earlier, err := claim(target, os.O_WRONLY, 0); err == nil {
		defer earlier.Close() //nolint:errcheck // Nothing is written to it.
		info, err := earlier.Stat()
		if err != nil {
			return err
		} else if err := os.Chmod(work, info.Mode().Perm()); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, os.Remove(work))
	}
	return os.Rename(work, target)
}

// Sync leaves it to the Disk, which serves many files at once.
func (*inPlaceFile) Sync() error { return nil }

func (p *inPlaceFile) Commit() error {
	if p.work == "" || p.size == 0 {
		return nil
	}
	work := p.work
	p.work, p.earlier = "", 0
	return p.install(work)
}

// Close gives the file its tail, and a run with no rows its empty file.
func (p *inPlaceFile) Close() error {
	rest := p.envelope.Tail
	if !p.begun {
		rest = p.envelope.Head + rest
	}
	if p.size > 0 && rest == "" {
		return nil
	}
	p.ceiling = max(p.ceiling, p.size+int64(len(rest)))
	if err := p.put([]byte(rest)); err != nil || p.work == "" {
		return err
	}
	return p.install(p.work)
}

func (p *inPlaceFile) Abort() {
	if p.work != "" {
		_ = remove(p.work) // The next run writes over it otherwise.
	}
}
