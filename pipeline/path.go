package pipeline

import (
	"path/filepath"
	"strings"
)

// anchor makes the relative paths of a pipeline start at directory.
func (s *Spec) anchor(directory string) {
	s.Flink.anchor(directory)
	if place := s.Rejection.Place; place != nil {
		place.anchor(directory)
	}
	for _, step := range s.Steps {
		if operation, hasPaths := step.Operation.(anchored); hasPaths {
			operation.anchor(directory)
		}
	}
	s.assignStateKeys()
}

func within(directory, path string) string {
	switch {
	case path == "" || path == StandardStream || filepath.IsAbs(path):
		return path
	case strings.HasSuffix(path, "/"):
		return filepath.Join(directory, path) + "/"
	default:
		return filepath.Join(directory, path)
	}
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

// UnescapeGlob returns the path that the URL of a Read names if it is no pattern. It undoes
// the backslashes by which Definition.Parse keeps a directory from being taken for one.
func UnescapeGlob(url string) string {
	return strings.NewReplacer(`\\`, `\`, `\*`, `*`, `\?`, `?`, `\[`, `[`).Replace(url)
}

// cleanPath keeps the last slash, which marks a directory.
func cleanPath(path string) string {
	if strings.HasSuffix(path, "/") {
		return filepath.Clean(path) + "/"
	}
	return filepath.Clean(path)
}
