package bench

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
)

// CreateOnce fills a file that is not there yet. It reports the errors of writing, so that fill need not.
func CreateOnce(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	// Pages that are still being written to disk would slow the runs.
	return errors.Join(fill(out), out.Flush(), file.Sync(), file.Close())
}
