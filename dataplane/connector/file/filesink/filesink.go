// Package filesink writes files, directories of parts, devices and standard output.
//
// Every sink that can do so keeps its work under a name that starts with a dot
// until it is committed, and holds a lock that dies with the process. There are four:
//
//	singleFile    a device, or one file of a run without checkpoints
//	stagedFile    one file under checkpoints
//	stagedParts   a directory of parts
//	inPlaceFile   one of the many plain files of a group
package filesink

import (
	"io"
	"io/fs"
	"os"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/format"
)

// The permissions of what is created, before the umask.
const (
	fileMode      = 0o666
	directoryMode = 0o777
)

// workMode returns the permissions of a work file for target, which let in no others than that file does.
func workMode(target string) fs.FileMode {
	const owner = 0o600
	if info, err := os.Stat(target); err == nil {
		return info.Mode().Perm() | owner
	}
	return fileMode
}

// Create returns a sink for a file or, if url ends in a slash, for a directory of part files.
// It first publishes what the checkpoint in resume had sealed.
func Create(url string, envelope format.Envelope, existing file.Existing, resume connector.Resume) (connector.Sink, error) {
	var sink connector.Sink
	var health *connector.Health
	var err error
	switch {
	case file.IsDirectoryURL(url):
		sink, err = createParts(url, envelope, existing, resume)
	case resume.Pipeline != "" && canStage(url):
		sink, err = createStagedFile(url, envelope, existing, resume)
	default:
		health = new(connector.Health)
		sink, err = createSingle(url, envelope, existing, health)
	}
	if err != nil {
		return nil, file.Cannot("write", url, err)
	}
	return &guardedSink{name: url, sink: sink, health: health}, nil
}

// Writer returns a sink that writes at once, and never closes writer.
func Writer(name string, writer io.Writer, envelope format.Envelope) connector.Sink {
	return &guardedSink{name: name, sink: &wholeFile{headWriter{Sink: writerSink{writer: writer}, envelope: envelope}}}
}

type writerSink struct {
	connector.Immediate
	writer io.Writer
}

func (w writerSink) Write(lines []byte) error {
	_, err := w.writer.Write(lines)
	return err
}

func (writerSink) Close() error { return nil }
func (writerSink) Abort()       {}
