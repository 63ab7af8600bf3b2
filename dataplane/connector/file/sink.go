package file

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// Existing says what becomes of an earlier run's output.
type Existing int

const (
	// Refuse fails if a directory holds part files. A single file is replaced, which mixes nothing.
	Refuse Existing = iota
	// Replace removes the earlier output when the new one is first committed.
	Replace
	// Append adds to the earlier output.
	Append
)

// The permissions of what is created, before the umask.
const (
	fileMode      = 0o666
	directoryMode = 0o777
)

// Create returns a sink for a file or, if url ends in a slash, for a directory of part files.
func Create(url string, format pipeline.Format, existing Existing) (connector.Sink, error) {
	var sink connector.Sink
	var err error
	if isDirectoryURL(url) {
		sink, err = createParts(url, format, existing)
	} else {
		sink, err = createSingle(url, existing)
	}
	if err != nil {
		return nil, cannot("write", url, err)
	}
	return &guardedSink{name: url, sink: sink}, nil
}

func isDirectoryURL(url string) bool { return strings.HasSuffix(url, "/") }

// Writer returns a sink that writes at once, and never closes writer.
func Writer(name string, writer io.Writer) connector.Sink {
	return &guardedSink{name: name, sink: writerSink{writer}}
}

type writerSink struct{ writer io.Writer }

func (w writerSink) Write(lines []byte) error {
	_, err := w.writer.Write(lines)
	return err
}

func (writerSink) Commit() error { return nil }
func (writerSink) Close() error  { return nil }
func (writerSink) Abort()        {}

// guardedSink puts the user's name for a sink into its errors. After one it
// commits nothing more, since a failed write may have left half a line.
type guardedSink struct {
	name    string
	sink    connector.Sink
	failure error
}

func (g *guardedSink) Write(lines []byte) error {
	if g.failure != nil || len(lines) == 0 {
		return g.failure
	}
	return g.note(g.sink.Write(lines))
}

func (g *guardedSink) Commit() error {
	if g.failure != nil {
		return g.failure
	}
	return g.note(g.sink.Commit())
}

func (g *guardedSink) Close() error {
	if err := g.Commit(); err != nil {
		g.Abort()
		return err
	}
	return g.note(g.sink.Close())
}

func (g *guardedSink) Abort() { g.sink.Abort() }

func (g *guardedSink) note(err error) error {
	if err != nil {
		g.failure = cannot("write", g.name, err)
	}
	return g.failure
}

var errBusy = errors.New("another run is writing it; wait for that run or choose another path")

// claim opens path and locks it against other runs. The lock ends when the
// file is closed or the process dies, so a killed run blocks nobody.
func claim(path string, flags int, mode fs.FileMode) (*os.File, error) {
	opened, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	// Any other failure means a file system without locks, which is still worth writing to.
	if err := syscall.Flock(int(opened.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(errBusy, opened.Close())
	}
	// The run that held the lock a moment ago may have renamed or removed the file.
	if info, err := opened.Stat(); err != nil || !isFile(path, info) {
		return nil, errors.Join(errBusy, opened.Close())
	}
	return opened, nil
}

// isFile reports whether path leads to the file that info describes.
func isFile(path string, info fs.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, info)
}
