package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	draftsFolder = ".drafts"
	// A draft that nobody has written to for this long is that of a killed writer.
	draftLifetime = 5 * time.Minute
)

// directory is a Store with a folder for each pipeline. Several processes may share it.
type directory string

func openDirectory(path string) (Store, error) {
	if path == "" {
		return nil, errors.New("the store's directory is not named")
	}
	d := directory(path)
	if err := d.prepare(draftLifetime); err != nil {
		return nil, err
	}
	return d, nil
}

// prepare makes the directory, and clears the drafts that are older than age.
func (d directory) prepare(age time.Duration) error {
	if err := os.MkdirAll(d.path(draftsFolder), 0o700); err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	drafts, err := os.ReadDir(d.path(draftsFolder))
	for _, draft := range drafts {
		if info, err := draft.Info(); err == nil && time.Since(info.ModTime()) >= age {
			_ = os.Remove(d.path(draftsFolder + "/" + draft.Name())) // another process may be quicker
		}
	}
	return err
}

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) Put(_ context.Context, name string, data []byte) error {
	return d.write(name, bytes.NewReader(data))
}

func (d directory) write(name string, data io.Reader) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := d.prepare(draftLifetime); err != nil {
		return err
	}
	draft, err := os.CreateTemp(d.path(draftsFolder), "")
	if err != nil {
		return err
	}
	if _, err = io.Copy(draft, data); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = d.publish(draft.Name(), d.path(name))
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // or else prepare will
	}
	return err
}

func (d directory) publish(draft, path string) error {
	folder := filepath.Dir(path)
	for {
		if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		err := os.Rename(draft, path)
		if err == nil {
			return errors.Join(syncFolder(folder), syncFolder(string(d)))
		}
		// Only a Delete that took the empty folder away in between is a reason to try again.
		info, statErr := os.Lstat(folder)
		if !errors.Is(err, fs.ErrNotExist) || !exists(draft) || statErr == nil && !info.IsDir() {
			return err
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return unlessMissing(err)
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d directory) Get(_ context.Context, name string, check func([]byte) error) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return nil, err
	}
	return checked(data, check)
}

func (d directory) List(_ context.Context, prefix string) ([]string, error) {
	folders, err := d.foldersFor(prefix)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, folder := range folders {
		files, err := os.ReadDir(d.path(folder))
		if unlessMissing(err) != nil {
			return nil, err
		}
		for _, file := range files {
			if name := folder + "/" + file.Name(); isNamePart(file.Name()) && strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

func (d directory) Delete(_ context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	err := os.Remove(d.path(name))
	if err == nil {
		_ = os.Remove(filepath.Dir(d.path(name))) // works only for the last blob
	}
	return unlessMissing(err)
}

// foldersFor returns those that may hold names with a prefix. Where that names one, it spares the look at thousands of others.
func (d directory) foldersFor(prefix string) (folders []string, err error) {
	start, _, whole := strings.Cut(prefix, "/")
	if whole && isNamePart(start) {
		_, err := os.Stat(string(d))
		return []string{start}, err
	}
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if entry.IsDir() && isNamePart(entry.Name()) && strings.HasPrefix(entry.Name(), start) {
			folders = append(folders, entry.Name())
		}
	}
	return folders, err
}
