package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// memory is the files of a store.
type memory struct {
	sync.Mutex
	files map[string]string
}

func newMemory(files ...string) *memory {
	m := &memory{files: map[string]string{}}
	for pair := range slices.Chunk(files, 2) {
		m.files[pair[0]] = pair[1]
	}
	return m
}

func (m *memory) set(path, content string) {
	m.Lock()
	defer m.Unlock()
	m.files[path] = content
}

func (m *memory) drop(path string) {
	m.Lock()
	defer m.Unlock()
	delete(m.files, path)
}

// show lists the hidden files' names, and the others with their content.
func (m *memory) show() (visible, hidden string) {
	m.Lock()
	defer m.Unlock()
	for _, path := range slices.Sorted(maps.Keys(m.files)) {
		if strings.Contains(path, "/.") {
			hidden += path + " "
		} else {
			visible += path + "=" + m.files[path] + " "
		}
	}
	return visible, hidden
}

// client is one process's way to a memory. fault, if it is set, is asked before and after each call.
type client struct {
	*memory
	fault func(ctx context.Context) error
}

func (m *memory) connect(fault func(context.Context) error) *Patient {
	return &Patient{Store: client{m, fault}, Root: "mem://m"}
}

var errDown = errors.New("the store is down")

func (c client) call(ctx context.Context, work func() error) error {
	if c.fault != nil {
		if err := c.fault(ctx); err != nil {
			return err
		}
	}
	c.Lock()
	err := work()
	if c.Unlock(); err == nil && c.fault != nil {
		return c.fault(ctx)
	}
	return err
}

func (c client) entry(path string) (Entry, error) {
	content, there := c.files[path]
	if !there {
		return Entry{}, fs.ErrNotExist
	}
	version := fmt.Sprint(len(content), xxh3.HashString(content[:min(len(content), 4096)]))
	return Entry{Path: path, Size: int64(len(content)), Version: version}, nil
}

func (c client) Stat(ctx context.Context, path string) (entry Entry, err error) {
	err = c.call(ctx, func() (err error) { entry, err = c.entry(path); return err })
	return entry, err
}

func (c client) List(ctx context.Context, prefix string, wanted func(string) bool) (found []Entry, err error) {
	err = c.call(ctx, func() error {
		for path := range c.files {
			if entry, _ := c.entry(path); strings.HasPrefix(path, prefix) && wanted(path) {
				found = append(found, entry)
			}
		}
		return nil
	})
	return found, err
}

func (c client) ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error {
	return c.call(ctx, func() error {
		if now, err := c.entry(file.Path); err != nil {
			return err
		} else if now != file {
			return ErrChanged
		}
		copy(p, c.files[file.Path][offset:])
		return nil
	})
}

func (c client) Put(ctx context.Context, path string, data []byte) error {
	return c.call(ctx, func() error { c.files[path] = string(data); return nil })
}

func (c client) Join(ctx context.Context, target, _ string, pieces []Entry) error {
	return c.call(ctx, func() error {
		var joined bytes.Buffer
		for _, piece := range pieces {
			if _, err := c.entry(piece.Path); err != nil {
				return err
			}
			joined.WriteString(c.files[piece.Path])
		}
		c.files[target] = joined.String()
		return nil
	})
}

func (c client) Remove(ctx context.Context, path string) error {
	return c.call(ctx, func() error { delete(c.files, path); return nil })
}

func (client) Close() {}
