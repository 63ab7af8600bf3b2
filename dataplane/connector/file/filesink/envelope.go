package filesink

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const byteOrderMark = "\ufeff"

// headWriter starts the rows of a file with the head of their format.
type headWriter struct {
	connector.Sink
	envelope format.Envelope
	// begun is set once the file has its head.
	begun bool
}

func (h *headWriter) Write(rows []byte) error {
	if !h.begun {
		rows, h.begun = h.envelope.Open(rows), true
	}
	return h.Sink.Write(rows)
}

func (h *headWriter) writeText(text string) error {
	if text == "" {
		return nil
	}
	return h.Sink.Write([]byte(text))
}

// wholeFile puts all the rows of a run in one envelope, even if there are none.
type wholeFile struct{ headWriter }

func (w *wholeFile) Close() error {
	rest := w.envelope.Tail
	if !w.begun {
		rest = w.envelope.Head + rest
	}
	if err := w.writeText(rest); err != nil {
		return err
	}
	return w.Sink.Close()
}

// fileEachStretch puts the rows between two seals in an envelope of their own.
type fileEachStretch struct{ headWriter }

func (f *fileEachStretch) end() error {
	if !f.begun {
		return nil
	}
	f.begun = false
	return f.writeText(f.envelope.Tail)
}

func (f *fileEachStretch) Seal() ([]byte, error) {
	if err := f.end(); err != nil {
		return nil, err
	}
	return f.Sink.Seal()
}

func (f *fileEachStretch) Close() error {
	if err := f.end(); err != nil {
		return err
	}
	return f.Sink.Close()
}

// hasHead reports whether a file that is to get more rows has been begun, and fails if it was begun for other rows.
// A file that has its tail takes more only from the pipeline that wrote it.
func hasHead(path string, envelope format.Envelope, resumed bool) (bool, error) {
	// The JSON that goes to a name such as out.csv shares its saved state with that format.
	misnamed := resumed && envelope.Extension == ".jsonl" && pipeline.FormatOf(path) != ""
	if envelope.Head == "" && !misnamed {
		return true, nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer opened.Close() //nolint:errcheck // It is only read.
	text := new(compression.Reader).Open(compression.Of(path), opened)
	start, err := io.ReadAll(io.LimitReader(text, int64(len(byteOrderMark)+len(envelope.Head)+len("\r"))))
	start = bytes.TrimPrefix(start, []byte(byteOrderMark))
	switch line := strings.TrimSuffix(envelope.Head, "\n"); {
	case len(start) == 0:
		return false, nil
	case err != nil:
		return false, err
	case misnamed && start[0] != '{':
		return false, errors.New("it does not hold JSON; write to a new path")
	case envelope.Tail != "" && !resumed:
		return false, errors.New("a file of this format cannot be added to; write to a new path, or to a directory")
	case bytes.HasPrefix(start, []byte(envelope.Head)), bytes.HasPrefix(start, []byte(line+"\r\n")), string(start) == line:
		return true, nil
	case start[0] == '{':
		return false, errors.New("it holds JSON; to go on writing that, set format: json, and otherwise write to a new path")
	}
	return false, errors.New("it starts with another header than these rows have; write to a new path")
}
