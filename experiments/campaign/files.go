package campaign

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// appendTo adds readings to a followed file.
func appendTo(path string, readings []reading) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	var lines []byte
	for _, r := range readings {
		lines = append(append(lines, r.text()...), '\n')
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// fileReader takes an output's rows from the disk as they are published.
type fileReader struct {
	output
	path string
	// taken counts the parts of a directory, or the bytes of a single file.
	taken int
}

func (f *fileReader) poll() error {
	read := f.readFile
	if strings.HasSuffix(f.place, "/") {
		read = f.readParts
	}
	text, err := read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(text) {
		if err := f.hear(line); err != nil {
			return err
		}
	}
	return nil
}

// readFile leaves a row that is half written for the next time.
func (f *fileReader) readFile() ([]byte, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.NewSectionReader(file, int64(f.taken), math.MaxInt64))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	f.taken += len(text)
	return text, errors.Join(err, file.Close())
}

// readParts moves the parts away, as a reader may. So one that is published again is read again.
func (f *fileReader) readParts() (text []byte, err error) {
	entries, err := os.ReadDir(f.path)
	if err == nil {
		err = os.MkdirAll(f.path+"-taken", 0o700)
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, next := entry.Name(), fmt.Sprintf("part-%06d.jsonl", f.taken+1)
		if strings.HasPrefix(name, ".") || name > next { // A listing can miss a part and show a later one.
			continue
		}
		if name == next {
			f.taken++
		}
		part, err := os.ReadFile(filepath.Join(f.path, name))
		if err := errors.Join(err, os.Rename(filepath.Join(f.path, name), filepath.Join(f.path+"-taken", name))); err != nil {
			return nil, err
		}
		text = append(text, part...)
	}
	return text, nil
}
