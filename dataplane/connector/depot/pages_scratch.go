package depot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
)

// scratch keeps the pages of a job that takes no checkpoints, in files that have no name and so go with the process.
type scratch struct{ files sync.Map }

func (s *scratch) Put(_ context.Context, name string, data []byte) error {
	file, err := os.CreateTemp("", "tsalps-backlog-")
	if err != nil {
		return err
	}
	s.files.Store(name, file)
	err = os.Remove(file.Name())
	_, writing := file.Write(data)
	return errors.Join(err, writing)
}

func (s *scratch) Get(_ context.Context, name string, check func([]byte) error) ([]byte, error) {
	file, ok := s.files.Load(name)
	if !ok {
		return nil, fs.ErrNotExist
	}
	data, err := io.ReadAll(io.NewSectionReader(file.(*os.File), 0, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	return data, check(data)
}

func (s *scratch) Delete(_ context.Context, name string) error {
	if file, ok := s.files.LoadAndDelete(name); ok {
		return file.(*os.File).Close()
	}
	return nil
}
