// Package yaml reads the YAML of pipeline files into trees of nodes, and values from those, with errors that name the
// line and the column. It resolves aliases, merges, ${VARIABLES} and a template's parameters, all within fixed limits.
// It knows nothing of what the keys mean.
package yaml

// Parser reads one file. It keeps the first error, and its methods return harmless values after it, so callers check
// only before they rely on a result. A copy of it goes on by itself.
type Parser struct {
	// File names the file in errors.
	File string
	// LookupEnv gives the environment variables. With nil, none is set.
	LookupEnv func(name string) (value string, set bool)
	// Row is nil unless the present document is one of a template's.
	Row *Row
	// Source is the present document, in which errors are placed.
	Source Excerpt
	// Variables holds the environment variables that it has used, but for its secrets.
	Variables map[string]string
	Err       *Error

	// weight is the size of its values so far, with aliases and variables expanded.
	weight  int
	anchors map[string]*Node
}
