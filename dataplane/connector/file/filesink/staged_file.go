package filesink

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/format"
)

// stagedFile publishes stretches into one file. The first is renamed to it, and each later one is copied
// to its own offset, so an attempt that repeats the copy only writes the bytes that are there.
type stagedFile struct {
	*staged
	target string
	// copied holds the work files that must stay until target is durable.
	copied []string
	// openLine is set if rows are to follow a last line that has no newline.
	openLine bool
	envelope format.Envelope
	// tail is that of the envelope, as it is stored. It follows the last stretch
	// once the output has ended, and the first stretch of a later attempt covers it.
	tail []byte
}

// canStage reports whether url is a regular file, or nothing yet.
func canStage(url string) bool {
	_, inherited := file.DescriptorOf(url)
	info, err := os.Stat(url)
	return !inherited && (errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular())
}

func createStagedFile(
	url string, envelope format.Envelope, existing file.Existing, resume connector.Resume,
) (connector.Sink, error) {
	compressor, err := compression.NewWriter(compression.Of(url), nil)
	if err != nil {
		return nil, err
	}
	target := file.Resolve(url)
	directory, name := filepath.Split(target)
	work, err := openWorkspace(directory, file.WorkName(name), resume)
	if err != nil {
		return nil, err
	}
	p := &stagedFile{staged: &staged{work: work, mode: workMode(target), compressor: compressor}, target: target, envelope: envelope}
	if envelope.Tail != "" {
		p.tail = p.stored(envelope.Tail)
	}
	if err := p.start(p, existing, resume); err != nil {
		return nil, err
	}
	sink := &headWriter{Sink: p.staged, envelope: envelope}
	if p.ledger.Bytes > 0 {
		sink.begun, err = hasHead(target, envelope, len(resume.State) > 0)
	}
	if err == nil && p.openLine && !envelope.Binary {
		err = p.Write([]byte{'\n'})
	}
	if err != nil {
		p.Abort()
	}
	return sink, err
}

// stored returns text as the file holds it. It must not be called while a stretch is being written.
func (p *stagedFile) stored(text string) []byte {
	if p.compressor == nil {
		return []byte(text)
	}
	var archive bytes.Buffer
	p.compressor.Reset(&archive)
	_, _ = io.WriteString(p.compressor, text) // Writing to memory cannot fail.
	_ = p.compressor.Close()
	return archive.Bytes()
}

func (p *stagedFile) prepare(existing file.Existing, resumed bool) error {
	// Opening it for writing respects a file that was made read-only.
	var size int64
	if target, err := os.OpenFile(p.target, os.O_WRONLY, 0); err == nil {
		size, err = target.Seek(0, io.SeekEnd)
		if err := errors.Join(err, target.Close()); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case isClaimed(p.target):
		return errBusy
	case !resumed && existing == file.Append:
		p.ledger.Bytes, p.openLine = size, endsOpen(p.target, size)
	case len(p.ledger.Sealed) == 0 && p.ledger.Bytes > 0:
		return p.checkSize(p.ledger.Bytes)
	}
	return nil
}

// checkSize requires the file to hold at least so many bytes, and none that were never sealed.
func (p *stagedFile) checkSize(least int64) error {
	info, err := os.Stat(p.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("it is gone and the checkpoint has %d bytes in it; every worker must see the same file", least)
	case err != nil:
		return err
	case info.Size() < least || info.Size() > p.ledger.Bytes+int64(len(p.tail)):
		return fmt.Errorf("it has %d bytes and the checkpoint has %d; put the file back, or write to a new path", info.Size(), least)
	default:
		return nil
	}
}

func (p *stagedFile) publish(s stretch) error {
	rows, err := os.Open(p.work.pathOf(s))
	if err == nil {
		if s.Offset == 0 {
			err = p.replace(rows)
		} else {
			err, p.copied = p.splice(rows, s.Offset), append(p.copied, rows.Name())
		}
		_ = rows.Close() // It was only read.
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // If it is gone, another attempt should have published it.
		return err
	}
	return p.checkSize(s.Offset + s.Bytes)
}

func (p *stagedFile) replace(rows *os.File) error {
	if earlier, err := os.Stat(p.target); err == nil {
		if err := rows.Chmod(earlier.Mode().Perm()); err != nil {
			return err
		}
	}
	return os.Rename(rows.Name(), p.target)
}

func (p *stagedFile) splice(rows io.Reader, offset int64) error {
	if err := p.checkSize(offset); err != nil {
		return err
	}
	target, err := os.OpenFile(p.target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = target.Seek(offset, io.SeekStart); err == nil {
		_, err = io.Copy(target, rows)
	}
	return errors.Join(err, target.Close())
}

func (p *stagedFile) settle() error {
	if len(p.copied) == 0 {
		return nil
	}
	target, err := os.OpenFile(p.target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(target.Sync(), target.Close()); err != nil {
		return err
	}
	err, p.copied = remove(p.copied...), nil
	return err
}

// finish gives the file its tail, and a run with no rows its empty file. That was made when the attempt
// began, and any successor has swept it away, so an attempt that wakes here cannot replace later rows.
func (p *stagedFile) finish() error {
	switch {
	case p.ledger.Bytes > 0 && p.tail != nil:
		return p.splice(bytes.NewReader(p.tail), p.ledger.Bytes)
	case p.ledger.Bytes > 0 || p.dirty:
		return nil
	}
	if _, err := p.current.Write(p.stored(p.envelope.Head + p.envelope.Tail)); err != nil {
		return err
	}
	return p.replace(p.current)
}
