package record

import "slices"

// Failure says why a row, or a line of input, cannot go on.
type Failure struct {
	Row    int
	Reason string
}

// InOrder sorts failures by row, in place, and keeps only the first of each row.
func InOrder(failures []Failure) []Failure {
	slices.SortStableFunc(failures, func(a, b Failure) int { return a.Row - b.Row })
	return slices.CompactFunc(failures, func(a, b Failure) bool { return a.Row == b.Row })
}
