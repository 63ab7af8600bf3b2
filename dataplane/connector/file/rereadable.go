package file

import (
	"errors"
	"path/filepath"
	"strings"
)

// ErrUsedUp is for input whose records a second reader would take from the first.
var ErrUsedUp = errors.New("reading it would use it up")

// Rereadable returns nil if url names only plain files, from which a reader takes nothing away.
func Rereadable(url string) error {
	inputs, err := Match(url, nil)
	for _, in := range inputs {
		// On some systems a descriptor that is opened by name shares its offset with its owner.
		if !in.Regular() || strings.HasPrefix(filepath.Clean(in.Path), "/dev/fd/") || in.Path == "/dev/stdin" {
			return ErrUsedUp
		}
	}
	return err
}
