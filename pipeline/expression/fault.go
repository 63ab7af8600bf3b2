package expression

import (
	"fmt"

	"github.com/tsalps/tsalps/pipeline/record"
)

// fault is why a row has no value.
type fault = uint32

const (
	noFault fault = iota
	overflow
	divisionByZero
	notFinite
	tooMuchText
	notNumber
	notBool
	notTime
	notJSON
	timeRange
	notPlace
	notCell
	faultKinds
	// absent is how a kernel asks for a null. It is never logged.
	absent
)

func reasons(source string) [faultKinds]string {
	const maxQuoted = 200
	quoted := fmt.Sprintf("%.*s", maxQuoted, source)
	if len(quoted) < len(source) {
		quoted += "..."
	}
	where := fmt.Sprintf(" in %q", quoted)
	lenient := where + "; for a null instead, put the call inside try()"
	return [faultKinds]string{
		overflow:       "integer overflow" + where,
		divisionByZero: "division by zero" + where,
		notFinite:      "the result is not a finite number" + where,
		tooMuchText: fmt.Sprintf("more than %d MiB of text for one record, or %d MiB for one batch,%s",
			maxStringBytes>>20, record.MaxMadeBytes>>20, where),
		notNumber: "a value is not a number" + lenient,
		notBool:   "a value is not true or false" + lenient,
		notTime:   "a value is not a time of the expected layout" + lenient,
		notJSON:   "a string is not valid JSON" + lenient,
		timeRange: "a time is outside the years 1678 to 2261" + where,
		notPlace:  "a latitude is beyond 90 degrees or a longitude beyond 180" + where,
		notCell:   "a string is not a geohash" + lenient,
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
