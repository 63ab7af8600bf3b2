package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
)

// input is a file that a URL stands for.
type input struct {
	path string
	info fs.FileInfo
}

func (i input) regular() bool { return i.info.Mode().IsRegular() }

// match returns the files that url stands for, sorted by path. If url names
// nothing, the error is fs.ErrNotExist or errNoMatch. skip may be nil.
func match(url string, skip func(path string) bool) ([]input, error) {
	var paths []string
	url = plainly(url)
	info, err := os.Stat(url)
	switch {
	case err == nil && !info.IsDir():
		return []input{{url, info}}, nil
	case err == nil:
		paths, err = listDirectory(url)
	case isGlob(url):
		paths, err = expandGlob(url)
	}
	if err != nil {
		return nil, cannot("read", url, err)
	}
	inputs := make([]input, 0, len(paths))
	directories := 0
	for _, path := range paths {
		if skip != nil && skip(path) {
			continue
		}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist): // Removed since it was listed, or a link to nothing.
		case err != nil:
			return nil, cannot("read", path, err)
		case info.IsDir():
			directories++
		default:
			inputs = append(inputs, input{path, info})
		}
	}
	switch {
	case len(inputs) == 0 && directories > 0:
		hint := fmt.Errorf("%w, only directories; %q reads the files in them", errNoMatch, deeper(url, info))
		return nil, cannot("read", url, hint)
	case len(inputs) == 0 && info == nil:
		return nil, cannot("read", url, errNoMatch)
	}
	return inputs, nil
}

// plainly returns url without its escapes, if it has any and then names something.
func plainly(url string) string {
	if !strings.Contains(url, `\`) {
		return url
	}
	if literal := pipeline.UnescapeGlob(url); literal != url && !exists(url) && exists(literal) {
		return literal
	}
	return url
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var errNoMatch = errors.New("no file matches")

// deeper returns the glob for the files one level below those of url, whose info is nil if it is a glob.
func deeper(url string, info fs.FileInfo) string {
	if info == nil {
		return filepath.Join(url, "*")
	}
	return filepath.Join(url, "*", "*")
}

func isGlob(url string) bool { return strings.ContainsAny(url, `*?[`) }

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func listDirectory(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	var paths []string
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			paths = append(paths, filepath.Join(directory, entry.Name()))
		}
	}
	return paths, err
}

// expandGlob is filepath.Glob with the shell's rule that only a dot matches a leading dot.
func expandGlob(pattern string) ([]string, error) {
	pattern = filepath.Clean(pattern)
	paths, err := filepath.Glob(pattern)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		for rest := pattern; isGlob(rest); rest, path = filepath.Dir(rest), filepath.Dir(path) {
			if !matchName(filepath.Base(rest), filepath.Base(path)) {
				return true
			}
		}
		return false
	})
	slices.Sort(paths)
	return paths, err
}

// matchName reports whether one element of a glob matches one of a path.
func matchName(pattern, name string) bool {
	matched, err := filepath.Match(pattern, name)
	return err == nil && matched && (isHidden(pattern) || !isHidden(name))
}
