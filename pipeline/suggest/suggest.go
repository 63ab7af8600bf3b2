// Package suggest words the advice that follows an unknown name.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// maxCompared bounds the characters compared, since edit distance takes quadratic time.
	maxCompared = 64
	maxListed   = 12
)

// Unknown says that name is no valid thing of its kind, such as "field". It
// offers the nearest of valid, or lists them, nearest first, when none is close.
func Unknown(kind, name string, valid []string) string {
	fault := fmt.Sprintf("unknown %s %q", kind, name)
	if len(valid) == 0 {
		return fault
	}
	typed := fold(name)
	distances := make(map[string]int, len(valid))
	for _, candidate := range valid {
		distances[candidate] = levenshtein.ComputeDistance(typed, fold(candidate))
	}
	ranked := slices.SortedStableFunc(slices.Values(valid), func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	if distances[ranked[0]] <= max(utf8.RuneCountInString(typed)/2, 1) {
		return fmt.Sprintf("%s; did you mean %q?", fault, ranked[0])
	}
	return fault + "; choose from " + List(ranked)
}

// List quotes names, leaving off the end of a long list.
func List(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-maxListed)
	}
	return strings.Join(quoted, ", ")
}

func fold(name string) string { return strings.ToLower(fmt.Sprintf("%.*s", maxCompared, name)) }
