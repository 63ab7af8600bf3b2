package pipeline

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// AnyTimes is the Most of a step that takes any number of records.
const AnyTimes = math.MaxInt32

// Sequence writes a row when the records of a key meet some conditions one after another.
// Its Output is the fields of By, match_start, match_end, and then one field for each of Compute.
type Sequence struct {
	Ordering
	Steps []SequenceStep
	// Within bounds the time from a match's first record to its last. It is 0 for no bound.
	Within time.Duration
	// Overlap keeps a key's other partial matches after a match, and Limit is the most that it can have.
	Overlap bool
	Limit   int

	// Scope is what Compute and the conditions that refer to earlier records see: the Input, and then what each step has taken.
	Scope   record.Schema
	Compute []*expression.Expression
	// Captures is the part of the Scope that a partial match keeps, and Fields the positions in
	// the Input, other than the keys, that those need or such a condition does.
	Captures []Capture
	Fields   []int
}

// SequenceStep takes from Least to Most records that meet When. If it is Absent, such a record ends the partial match.
type SequenceStep struct {
	Name string
	// When is compiled against the Scope if it Refers to earlier records, and else against the Input.
	When        *expression.Expression
	Refers      bool
	Least, Most int
	// Strict allows no other record of the key between one of its own and the one that the match took before.
	Strict, Absent bool
}

// Capture is a Column of a sequence's Scope: a Field of the last
// record that a Step took or, if that is negative, how many it took.
type Capture struct{ Column, Step, Field int }

// Kind implements Operation.
func (*Sequence) Kind() string { return "sequence" }

// Last returns the position of the last step that takes records.
func (s *Sequence) Last() int {
	last := len(s.Steps) - 1
	for last >= 0 && s.Steps[last].Absent {
		last--
	}
	return last
}

// traits has what partial matches, and the records that wait, are made of.
func (s *Sequence) traits(step *Step) []trait {
	var (
		steps string
		kept  record.Schema
	)
	for _, each := range s.Steps {
		steps += fmt.Sprintln(each.Least, each.Most, each.Strict, each.Absent, each.Refers)
	}
	for _, capture := range s.Captures {
		steps, kept = steps+fmt.Sprintln(capture.Step), append(kept, s.Scope[capture.Column])
	}
	return s.traitsWith(step,
		trait{"steps", steps}, trait{"input's fields", spellFields(pick(step.Input, s.Fields)) + spellFields(kept)})
}

func (s *Sequence) settings(step *Step) []string {
	parts := append(step.Output.Names(), fmt.Sprintf("%q %t %d", s.Compute, s.Overlap, s.Limit))
	for _, each := range s.Steps {
		parts = append(parts, each.When.String())
	}
	return parts
}
