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

// Input is a file that a URL stands for.
type Input struct {
	Path string
	Info fs.FileInfo
}

// Regular is false of a pipe or a device.
func (i Input) Regular() bool { return i.Info.Mode().IsRegular() }

// Match returns the files that url stands for, sorted by path. If url names
// nothing, the error is fs.ErrNotExist or ErrNoMatch. skip may be nil.
func Match(url string, skip func(path string) bool) ([]Input, error) {
	var paths []string
	url = Unescaped(url)
	info, err := os.Stat(url)
	switch {
	case err == nil && !info.IsDir():
		return []Input{{url, info}}, nil
	case err == nil:
		paths, err = listDirectory(url)
	case IsGlob(url):
		paths, err = Glob(url)
	}
	if err != nil {
		return nil, Cannot("read", url, err)
	}
	inputs := make([]Input, 0, len(paths))
	directories := 0
	for _, path := range paths {
		if skip != nil && skip(path) {
			continue
		}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist): // Removed since it was listed, or a link to nothing.
		case err != nil:
			return nil, Cannot("read", path, err)
		case info.IsDir():
			directories++
		default:
			inputs = append(inputs, Input{path, info})
		}
	}
	switch {
	case len(inputs) == 0 && directories > 0:
		hint := fmt.Errorf("%w, only directories; %q reads the files in them", ErrNoMatch, deeper(url, info))
		return nil, Cannot("read", url, hint)
	case len(inputs) == 0 && info == nil:
		return nil, Cannot("read", url, ErrNoMatch)
	}
	return inputs, nil
}

// Unescaped returns url without its escapes, if it has any and then names something.
func Unescaped(url string) string {
	if !strings.Contains(url, `\`) {
		return url
	}
	if literal := pipeline.UnescapeGlob(url); literal != url && !Exists(url) && Exists(literal) {
		return literal
	}
	return url
}

// Exists reports whether anything is at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ErrNoMatch is for a glob that matches nothing, or a directory with only directories.
var ErrNoMatch = errors.New("no file matches")

// deeper returns the glob for the files one level below those of url, whose info is nil if it is a glob.
func deeper(url string, info fs.FileInfo) string {
	if info == nil {
		return filepath.Join(url, "*")
	}
	return filepath.Join(url, "*", "*")
}

// IsGlob reports whether url has wildcards.
func IsGlob(url string) bool { return strings.ContainsAny(url, `*?[`) }

// IsHidden reports whether a directory or a glob leaves a name out.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") }

func listDirectory(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	var paths []string
	for _, entry := range entries {
		if !IsHidden(entry.Name()) {
			paths = append(paths, filepath.Join(directory, entry.Name()))
		}
	}
	return paths, err
}

// Glob is filepath.Glob with the shell's rule that only a dot matches a leading dot.
func Glob(pattern string) ([]string, error) {
	pattern = filepath.Clean(pattern)
	paths, err := filepath.Glob(pattern)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		for rest := pattern; IsGlob(rest); rest, path = filepath.Dir(rest), filepath.Dir(path) {
			if !MatchName(filepath.Base(rest), filepath.Base(path)) {
				return true
			}
		}
		return false
	})
	slices.Sort(paths)
	return paths, err
}

// MatchName reports whether one element of a glob matches one of a path.
func MatchName(pattern, name string) bool {
	matched, err := filepath.Match(pattern, name)
	return err == nil && matched && (IsHidden(pattern) || !IsHidden(name))
}
