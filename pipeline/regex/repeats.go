package regex

import (
	"errors"
	"fmt"
	"regexp/syntax"
)

// maxRepeats is some 60 MiB of programs.
const maxRepeats = 100_000

// Repeats counts what repeats such as x{1000} add to patterns. A program has each of them written
// out, so without a limit a few kilobytes of patterns could take gigabytes.
type Repeats int

// RepeatsIn returns those of a pattern, which are none if it is malformed.
func RepeatsIn(pattern string) Repeats {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok && fault.Code == syntax.ErrLarge {
		return maxRepeats + 1
	} else if err != nil {
		return 0
	}
	written, expanded := sizes(tree)
	return Repeats(expanded - written)
}

// sizes counts the parts of a pattern as it is written, and with its repeats written out.
func sizes(re *syntax.Regexp) (written, expanded int) {
	if len(re.Sub) == 0 {
		written = 1
		if re.Op == syntax.OpLiteral {
			written = len(re.Rune)
		}
		return written, written
	}
	for _, sub := range re.Sub {
		subWritten, subExpanded := sizes(sub)
		written, expanded = written+subWritten, expanded+subExpanded
	}
	if re.Op == syntax.OpRepeat {
		return written, expanded * max(re.Min, re.Max, 1)
	}
	return written + 1, expanded + 1
}

// Add counts more, and fails past the limit.
func (r *Repeats) Add(more Repeats) error {
	if *r += more; *r > maxRepeats {
		return fmt.Errorf("the pipeline's patterns are too large: their repeats, such as x{1000}, add more than %d parts; "+
			"use + or *, and test lengths with len()", maxRepeats)
	}
	return nil
}
