package file

import "strings"

// Existing says what becomes of an earlier run's output.
type Existing int

const (
	// Refuse fails if a directory holds part files. A single file is replaced, which mixes nothing.
	Refuse Existing = iota
	// Replace removes the earlier output when the new one is first committed.
	Replace
	// Append adds to the earlier output.
	Append
)

// IsDirectoryURL reports whether url names a directory of parts, which it does by ending in a slash.
func IsDirectoryURL(url string) bool { return strings.HasSuffix(url, "/") }

// WorkName returns the hidden name under which a file is written until it is committed.
func WorkName(name string) string { return "." + name + ".in-progress" }
