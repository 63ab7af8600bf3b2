package file

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a circle of symbolic links, as the kernel's own limit does.
const maxLinks = 40

// Resolve returns the absolute path, free of links, at which a file is or would
// be created. Unlike filepath.EvalSymlinks it takes paths, and links to paths, that do not exist yet.
func Resolve(path string) string {
	resolved := "/"
	if !filepath.IsAbs(path) {
		directory, err := os.Getwd()
		if err != nil {
			return "./" + path // Using it will tell the user what is wrong.
		}
		path = directory + "/" + path
	}
	for links := 0; path != ""; {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		if path = target + "/" + path; filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}
