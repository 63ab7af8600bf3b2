package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/tsalps/tsalps/experiments/bench"
)

// packing is how the lines of an input are stored.
type packing int

const (
	oneFile packing = iota
	oneArchive
	smallFiles
)

const smallFileBytes = 16 << 10

// CreatePlain writes about so many bytes of the plain input to a new directory, and returns the file.
func CreatePlain(dir string, size int) (string, error) { return inputs()[0].create(dir, size) }

// create writes about so many bytes of lines to a new directory, and returns the file or the directory to read.
func (in input) create(dir string, size int) (string, error) {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	write := func(out io.Writer, size int) (err error) {
		for line := []byte(nil); size > 0 && err == nil; size -= len(line) {
			line = append(in.line(line[:0], random), '\n')
			_, err = out.Write(line)
		}
		return err
	}
	path, err := filepath.Join(dir, "input.json"), os.Mkdir(dir, 0o700)
	switch {
	case err != nil:
		return "", err
	case in.packing == oneFile:
		return path, bench.CreateOnce(path, func(out io.Writer) error { return write(out, size) })
	case in.packing == oneArchive:
		return path + ".gz", bench.CreateOnce(path+".gz", func(out io.Writer) error {
			archive := gzip.NewWriter(out)
			return errors.Join(write(archive, size), archive.Close())
		})
	}
	for done := 0; done < size && err == nil; done += smallFileBytes {
		var text bytes.Buffer
		path = filepath.Join(dir, fmt.Sprint(done, ".json"))
		err = errors.Join(write(&text, smallFileBytes), os.WriteFile(path, text.Bytes(), 0o600))
	}
	return dir, err
}
