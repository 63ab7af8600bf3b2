package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// Pattern is the path in a store that a read names. It stands for the files that match it, and all below them.
type Pattern string

// Covers reports whether the pattern stands for a file or, if path ends in a slash, may stand for files in that directory.
func (r Pattern) Covers(path string) bool {
	names := strings.Split(path, "/")
	patterns := strings.Split(strings.TrimSuffix(string(r), "/"), "/")
	if file.IsDirectoryURL(path) {
		names = names[:len(names)-1]
	} else if len(names) < strings.Count(string(r), "/")+1 {
		return false
	}
	for i, name := range names {
		pattern := "*"
		if i < len(patterns) {
			pattern = patterns[i]
		}
		if name != pattern && (!file.MatchName(pattern, name) || isAuxiliary(name) && !isAuxiliary(pattern)) {
			return false
		}
	}
	return true
}

// isAuxiliary knows the names that Hadoop and Spark give to their marks and to work in progress.
func isAuxiliary(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasSuffix(name, "._COPYING_")
}

// match returns the files that the pattern stands for, sorted by path. skip may be nil.
func (r Pattern) match(ctx context.Context, s Store, skip func(string) bool) ([]Entry, error) {
	prefix := string(r)
	if !file.IsDirectoryURL(prefix) {
		if entry, err := s.Stat(ctx, prefix); !errors.Is(err, fs.ErrNotExist) {
			return []Entry{entry}, err
		}
	}
	if wildcard := strings.IndexAny(prefix, `*?[\`); wildcard >= 0 {
		prefix = prefix[:wildcard]
	} else if !file.IsDirectoryURL(prefix) {
		prefix += "/"
	}
	found, err := s.List(ctx, prefix, r.Covers)
	if err != nil {
		return nil, err
	}
	isDirectory := len(found) > 0 && !file.IsGlob(string(r))
	found = slices.DeleteFunc(found, func(entry Entry) bool {
		return file.IsDirectoryURL(entry.Path) || skip != nil && skip(entry.Path)
	})
	if len(found) == 0 && !isDirectory {
		return nil, r.unmatched()
	}
	slices.SortFunc(found, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return found, nil
}

func (r Pattern) unmatched() error {
	if file.IsGlob(string(r)) || file.IsDirectoryURL(string(r)) {
		return fmt.Errorf("%w: %w", file.ErrNoMatch, fs.ErrNotExist)
	}
	return fmt.Errorf(`%w; for all names that start this way, add "*"`, fs.ErrNotExist)
}
