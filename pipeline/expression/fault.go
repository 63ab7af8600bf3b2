package expression

import "fmt"

// fault is why a row has no value.
type fault = uint32

const (
	noFault fault = iota
	overflow
	divisionByZero
	notFinite
	tooMuchText
	faultKinds
)

func reasons(source string) [faultKinds]string {
	const maxQuoted = 200
	quoted := fmt.Sprintf("%.*s", maxQuoted, source)
	if len(quoted) < len(source) {
		quoted += "..."
	}
	return [faultKinds]string{
		overflow:       fmt.Sprintf("integer overflow in %q", quoted),
		divisionByZero: fmt.Sprintf("division by zero in %q", quoted),
		notFinite:      fmt.Sprintf("the result is not a finite number in %q", quoted),
		tooMuchText:    fmt.Sprintf("more than %d MiB of text for one batch in %q", maxJoinedBytes>>20, quoted),
	}
}

// faultLog collects the faults of a kernel. It costs nothing until the first.
type faultLog struct {
	frame frame
	// nulls marks the rows that cannot fail.
	nulls  []bool
	faults []fault
}

func (l *faultLog) add(row int, cause fault) {
	if l.nulls != nil && l.nulls[row] {
		return
	}
	if l.faults == nil {
		l.faults = filled(l.frame.arena.Indexes(l.frame.rows), noFault)
	}
	l.faults[row] = cause
}

// firstFaults gives each row its fault in earlier, or else its fault in later.
func (f frame) firstFaults(earlier, later []fault) []fault {
	if earlier == nil {
		return later
	}
	if later == nil {
		return earlier
	}
	first := f.arena.Indexes(f.rows)
	for row, cause := range earlier {
		if cause == noFault {
			cause = later[row]
		}
		first[row] = cause
	}
	return first
}

// neededFaults keeps the faults of the rows whose flag equals needed.
func (f frame) neededFaults(faults []fault, flags []bool, needed bool) []fault {
	if faults == nil {
		return nil
	}
	kept := f.arena.Indexes(f.rows)
	for row, cause := range faults {
		kept[row] = cause * fault(bit(flags[row] == needed))
	}
	return kept
}
