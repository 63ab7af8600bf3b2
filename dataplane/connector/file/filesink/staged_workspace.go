package filesink

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// workspace is the hidden files that a sink keeps beside its output:
//
//	PREFIX.PIPELINE                  the mark, which says whose part files these are
//	PREFIX.PIPELINE+ATTEMPT          locked while the attempt lives, to keep out other pipelines
//	PREFIX.PIPELINE+ATTEMPT+NUMBER   a stretch that is being written or is sealed
type workspace struct {
	directory        *os.File
	prefix, pipeline string
	attempt          uint64
	presence         *os.File
}

// openWorkspace takes a directory that ends in a slash, and makes it if need be.
func openWorkspace(directory, prefix string, resume connector.Resume) (*workspace, error) {
	if err := os.MkdirAll(file.Resolve(directory), directoryMode); err != nil {
		return nil, err
	}
	opened, err := os.Open(directory)
	return &workspace{directory: opened, prefix: prefix, pipeline: resume.Pipeline, attempt: resume.Attempt}, err
}

func (w *workspace) resumable() bool { return w.pipeline != "" }

// path does not clean the directory's name, which would change where a ".." after a link leads.
func (w *workspace) path(name string) string { return w.directory.Name() + name }

func (w *workspace) markPath() string { return w.path(w.prefix + "." + w.pipeline) }

func (w *workspace) isMarked() bool { return w.resumable() && file.Exists(w.markPath()) }

func (w *workspace) pathOf(s stretch) string {
	return fmt.Sprintf("%s+%d+%d", w.markPath(), s.Attempt, s.Number)
}

func (w *workspace) names() ([]string, error) {
	directory, err := os.Open(w.directory.Name())
	if err != nil {
		return nil, err
	}
	names, err := directory.Readdirnames(0)
	return names, errors.Join(err, directory.Close())
}

// files returns the paths of the files of this pipeline's earlier attempts, and of all that other runs left.
func (w *workspace) files() (earlier, foreign []string, err error) {
	names, err := w.names()
	for _, name := range names {
		if suffix, ours := strings.CutPrefix(name, w.prefix); !ours || suffix != "" && suffix[0] != '.' {
			continue
		}
		path := w.path(name)
		rest, own := strings.CutPrefix(path+"+", w.markPath()+"+")
		digits, _, _ := strings.Cut(rest, "+")
		switch attempt, invalid := strconv.ParseUint(digits, 10, 64); {
		case !own || !w.resumable():
			foreign = append(foreign, path)
		case invalid == nil && attempt < w.attempt:
			earlier = append(earlier, path)
		}
	}
	return earlier, foreign, err
}

// occupy clears what other runs left, unless one of them lives. It never looks at the locks of its own pipeline.
func (w *workspace) occupy() (err error) {
	if w.resumable() {
		// This comes first, so that of two pipelines that start together at least one sees the other.
		if w.presence, err = claim(fmt.Sprint(w.markPath(), "+", w.attempt), os.O_WRONLY|os.O_CREATE, fileMode); err != nil {
			return err
		}
	}
	_, foreign, err := w.files()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(foreign, isClaimed) {
		return errBusy
	}
	return remove(foreign...)
}

// sweep removes the files of earlier attempts. The stretches that a checkpoint holds must have been published.
func (w *workspace) sweep() error {
	earlier, _, err := w.files()
	return errors.Join(err, remove(earlier...))
}

func (w *workspace) close() {
	if w.presence != nil {
		_, _ = remove(w.presence.Name()), w.presence.Close() // The next run clears it otherwise.
	}
	_ = w.directory.Close()
}

// remove takes a file that is gone already for removed.
func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
