package filesink

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/format"
)

// singleFile writes a device, or the one file of a run that takes no checkpoints.
type singleFile struct {
	file *os.File
	// health has the trouble of a pipe that is not read.
	health *connector.Health
	// compressor is nil for a plain file. Every seal ends a member, so what is committed is a whole archive.
	compressor compression.Writer
	// dirty is set while there are rows to seal, and filled once any have been sealed.
	dirty, filled bool
	// target is the name that file takes at the first commit. It is empty once file is in its place.
	target string
	// earlier is the file at target, kept open so that it stays locked until it is replaced.
	earlier *os.File
	// device is set for what cannot take back a write. Any other file is cut back to committed by Abort.
	device            bool
	sealed, committed int64
}

func createSingle(
	url string, envelope format.Envelope, existing file.Existing, health *connector.Health,
) (connector.Sink, error) {
	s := &singleFile{health: health}
	sink, openLine := &wholeFile{headWriter{Sink: s, envelope: envelope}}, false
	info, err := os.Stat(url)
	switch descriptor, inherited := file.DescriptorOf(url); {
	case inherited:
		err = s.share(descriptor, url)
	case errors.Is(err, fs.ErrNotExist):
		err = s.stage(file.Resolve(url), nil)
	case err != nil:
	case info.IsDir():
		err = errDirectory(url)
	case file.IsSpecial(info):
		s.device = true
		s.file, err = os.OpenFile(url, os.O_WRONLY, 0)
	case existing == file.Append:
		if sink.begun, err = hasHead(url, envelope, false); err == nil {
			err = s.extend(url)
			openLine = !envelope.Binary && endsOpen(url, s.sealed)
		}
	default:
		err = s.stage(file.Resolve(url), info)
	}
	if err == nil {
		s.compressor, err = compression.NewWriter(compression.Of(url), s.file)
	}
	if err == nil && openLine {
		err = s.Write([]byte{'\n'})
	}
	if err != nil {
		s.Abort()
		return nil, err
	}
	return sink, nil
}

func errDirectory(url string) error {
	return fmt.Errorf("it is a directory; write %q for part files in it, or name a file", url+"/")
}

// share writes through a copy of descriptor. If the shell pointed it at a plain
// file, opening that file again would lose the position that its writers share.
func (s *singleFile) share(descriptor int, name string) error {
	duplicate, err := syscall.Dup(descriptor)
	if err == nil {
		s.file, s.device = os.NewFile(uintptr(duplicate), name), true
	}
	return err
}

// stage opens the work file for target. earlier is nil if no file is there yet.
func (s *singleFile) stage(target string, earlier fs.FileInfo) (err error) {
	directory, name := filepath.Split(target)
	if err := os.MkdirAll(directory, directoryMode); err != nil {
		return err
	}
	mode := fs.FileMode(fileMode)
	if earlier != nil {
		// Opening it for writing also respects a file that was made read-only.
		if s.earlier, err = claim(target, os.O_WRONLY, 0); err != nil {
			return err
		}
		mode = earlier.Mode().Perm()
	}
	work := directory + file.WorkName(name)
	if err := removeLeftover(work); err != nil {
		return err
	}
	if s.file, err = claim(work, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); errors.Is(err, fs.ErrExist) {
		return errBusy
	} else if err != nil {
		return err
	}
	s.target = target
	if earlier != nil {
		return s.file.Chmod(mode) // The umask may have narrowed it.
	}
	return nil
}

// extend opens a file to add to it.
func (s *singleFile) extend(path string) error {
	opened, err := claim(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	size, err := opened.Seek(0, io.SeekEnd)
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	s.file, s.sealed, s.committed = opened, size, size
	return nil
}

// endsOpen reports whether a plain file of this size lacks its last newline.
func endsOpen(path string, size int64) bool {
	opened, err := os.Open(path)
	if err != nil {
		return false
	}
	var last [1]byte
	_, err = opened.ReadAt(last[:], size-1)
	return errors.Join(err, opened.Close()) == nil && last[0] != '\n' && compression.Of(path) == compression.None
}

func (s *singleFile) Write(lines []byte) (err error) {
	s.dirty = true
	if s.compressor != nil {
		_, err = s.compressor.Write(lines)
	} else {
		err = s.health.Send(s.file, lines)
	}
	return err
}

func (s *singleFile) Seal() ([]byte, error) {
	if !s.dirty {
		return nil, nil
	}
	if s.compressor != nil {
		if err := s.compressor.Close(); err != nil {
			return nil, err
		}
		s.compressor.Reset(s.file)
	}
	info, err := s.file.Stat()
	if err == nil {
		s.sealed, s.dirty, s.filled = info.Size(), false, true
	}
	return nil, err
}

// Sync has nothing to do: only a device is written this way under checkpoints.
func (*singleFile) Sync() error { return nil }

func (s *singleFile) Commit() error {
	if s.target != "" && s.filled {
		if err := os.Rename(s.file.Name(), s.target); err != nil {
			return err
		}
		s.target = ""
		s.releaseEarlier()
	}
	s.committed = s.sealed
	return nil
}

func (s *singleFile) releaseEarlier() {
	if s.earlier != nil {
		_ = s.earlier.Close() // Nothing was written to it.
		s.earlier = nil
	}
}

// Close gives a run with no rows its output too: an empty file, or an empty archive.
func (s *singleFile) Close() error {
	s.dirty = s.dirty || !s.filled
	if _, err := s.Seal(); err != nil {
		return err
	}
	if err := s.Commit(); err != nil {
		return err
	}
	return s.file.Close()
}

// Abort does what it can: the run has failed already, and has its own error to tell.
func (s *singleFile) Abort() {
	defer s.releaseEarlier()
	switch {
	case s.file == nil:
		return
	case s.target != "":
		_ = os.Remove(s.file.Name())
	case (s.dirty || s.sealed > s.committed) && !s.device:
		_ = s.file.Truncate(s.committed)
	}
	_ = s.file.Close()
}
