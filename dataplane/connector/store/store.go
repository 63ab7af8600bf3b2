// Package store reads and writes files on other machines. Store is what that asks of a system such as S3 or HDFS.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// ErrChanged says that a file is no longer what its Entry describes.
var ErrChanged = errors.New("it changed while it was being read")

// Store keeps files that are written once and whole. Paths start with a slash, and
// directories need no making. Any goroutine may call its methods, and may repeat a call that failed.
//
// An error is fs.ErrNotExist, ErrChanged, a connector.Fatal one, or a fault that may pass.
type Store interface {
	// Stat describes a file. A directory does not exist for it.
	Stat(ctx context.Context, path string) (Entry, error)
	// List returns the files, at any depth, whose paths start with prefix and are wanted, in no order.
	// It may ask about directories too, and return them, by paths that end in a slash.
	List(ctx context.Context, prefix string, wanted func(path string) bool) ([]Entry, error)
	// ReadAt fills p.
	ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error
	// Put makes or replaces a file, which may show before it is complete.
	Put(ctx context.Context, path string, data []byte) error
	// Join makes target show all the pieces, one after another, in one step. It may use up the pieces, and a file at scratch.
	Join(ctx context.Context, target, scratch string, pieces []Entry) error
	// Remove takes a file that is gone already for removed.
	Remove(ctx context.Context, path string) error
	Close()
}

// Entry describes a file.
type Entry struct {
	Path string
	Size int64
	// Version changes with the content. An empty one matches any.
	Version string
}

// SizeOf adds up the sizes of files.
func SizeOf(files []Entry) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// Concatenate writes the content of files to w.
func Concatenate(ctx context.Context, s Store, w io.Writer, files []Entry) error {
	const mostBytes = 8 << 20
	buffer := make([]byte, min(SizeOf(files), mostBytes))
	for _, file := range files {
		for offset := int64(0); offset < file.Size; offset += mostBytes {
			content := buffer[:min(file.Size-offset, mostBytes)]
			if err := s.ReadAt(ctx, file, content, offset); err != nil {
				return err
			}
			if _, err := w.Write(content); err != nil {
				return err
			}
		}
	}
	return nil
}

// Patient is a Store whose faults are waited out.
type Patient struct {
	Store
	connector.Health
	// Root makes a URL of a path.
	Root string
}

// Do repeats try until it works, or fails in a way that will not pass. The errors name action and path.
func (p *Patient) Do(ctx context.Context, action, path string, try func() error) error {
	err := p.Insist(ctx, func() error {
		switch err := try(); {
		case err == nil:
			return nil
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrChanged):
			return connector.Fatal(err)
		default:
			return &fs.PathError{Op: "cannot " + action, Path: p.Root + path, Err: err}
		}
	})
	if err != nil {
		return &fs.PathError{Op: "cannot " + action, Path: p.Root + path, Err: err}
	}
	return nil
}

// AwaitStart returns when started is closed, or as soon as the store proves to be in trouble or
// slow. So a plain mistake fails a pipeline's start, and a store that is down does not hold it up.
func (p *Patient) AwaitStart(started <-chan struct{}) (done bool) {
	const longest = 3 * time.Second
	for deadline := time.Now().Add(longest); p.Trouble().Cause == nil && time.Now().Before(deadline); {
		select {
		case <-started:
			return true
		case <-time.After(connector.Heartbeat):
		}
	}
	return false
}
