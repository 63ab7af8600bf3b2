package figure

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/dataplane/connector/file/overlap"
	"github.com/tsalps/tsalps/pipeline"
)

// Directory takes the files of an experiment, and writes none over an input. With no Path it saves nothing.
type Directory struct {
	Path   string
	Inputs []*pipeline.Read
}

// Save writes one file.
func (d Directory) Save(name string, write func(io.Writer) error) error {
	if d.Path == "" {
		return nil
	}
	path := filepath.Join(d.Path, name)
	if err := overlap.Check(d.Inputs, []overlap.Output{{URL: path}}); err != nil {
		return err
	}
	return WriteFile(path, write)
}

// SaveCharts writes each chart as a picture.
func SaveCharts[Result any](d Directory, charts ...Chart[Result]) (err error) {
	for _, chart := range charts {
		err = errors.Join(err, d.Save(chart.File, chart.WritePNG))
	}
	return err
}

// WriteFile replaces the file at path with what write gives.
func WriteFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
