package flinksql

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tsalps/tsalps/experiments/bench"
)

// Table returns the declaration of a table that is read from a file, or from the files of a directory.
func Table(name, columns, format, path string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'filesystem', 'format' = '%s', 'path' = '%s')",
		name, columns, format, strings.ReplaceAll(path, "'", "''"))
}

// Deal shares the lines of a file among a file for each core in dir, since Flink reads a local file on one core only.
// Each part gets every so many lines, so that the times of all parts advance together.
func Deal(path, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	cores := runtime.NumCPU()
	for part := range cores {
		err := bench.CreateOnce(filepath.Join(dir, fmt.Sprint(part)), func(out io.Writer) error {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			lines := bufio.NewScanner(file)
			for i := 0; lines.Scan(); i++ {
				if i%cores == part {
					fmt.Fprintf(out, "%s\n", lines.Bytes())
				}
			}
			return errors.Join(lines.Err(), file.Close())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
