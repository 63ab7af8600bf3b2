package expression

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// frame is what a kernel needs of a batch. Frames and values are passed by
// value, since a pointer handed to a kernel would escape to the heap.
type frame struct {
	rows     int
	columns  []record.Column
	arena    *record.Arena
	literals [][]record.Literal
	// calls is nil unless the expression calls a user's function.
	calls *calls
}

// value is a column, and why some of its rows have none.
type value struct {
	record.Column
	// faults is nil when no row has one.
	faults []fault
}

// term is a checked part of an expression.
type term struct {
	result record.Type
	eval   func(frame) value
	// constant holds the only row of a term that reads no field. It is never null.
	constant *record.Column
	// unended is set for a part of a json value. It gives the text from the start of that part, but goes on past its end.
	unended *term
	// open is set for a literal that each member of a group has for itself.
	open    *openLiteral
	canFail bool
	// magnitude bounds the absolute value of a number, to prove that arithmetic cannot overflow.
	magnitude float64
}

// newTerm returns a term that eval computes from operands, or its value if they are all constant.
func newTerm(result record.Type, eval func(frame) value, operands ...*term) *term {
	t := &term{result: result, eval: eval, magnitude: largest(result)}
	t.canFail = slices.ContainsFunc(operands, func(operand *term) bool { return operand.canFail })
	if len(operands) == 0 || slices.ContainsFunc(operands, func(operand *term) bool { return operand.constant == nil }) {
		return t
	}
	only := eval(frame{rows: 1, arena: new(record.Arena)})
	// A long result is made anew for each batch, so that a short expression cannot pin much memory.
	if only.IsNull(0) || only.faults != nil && only.faults[0] != noFault || len(only.Text) > 2*maxSourceBytes {
		return t
	}
	only.Nulls = nil
	return constant(only.Column)
}

// mayFail notes that t's own kernel can fail.
func (t *term) mayFail() *term {
	t.canFail = t.constant == nil
	return t
}

// atMost notes a bound on the absolute value of t.
func (t *term) atMost(magnitude float64) *term {
	t.magnitude = min(t.magnitude, magnitude)
	return t
}

// operand is eval for kernels that index with row&mask, so that a constant stays one row long.
func (t *term) operand(f frame) (operand value, mask int) {
	if t.constant != nil {
		return value{Column: *t.constant}, 0
	}
	return t.eval(f), -1
}

func (t *term) isNumber() bool { return t.result == record.Int || t.result == record.Float }

func largest(number record.Type) float64 {
	if number == record.Int {
		return 1 << 63
	}
	return math.MaxFloat64
}

// derive returns a column yet to be filled, which is null or faulty wherever a or b is.
func (f frame) derive(result record.Type, a, b value) value {
	derived := value{Column: record.NewColumn(result, f.rows, f.arena), faults: f.firstFaults(a.faults, b.faults)}
	switch {
	case a.Nulls == nil:
		derived.Nulls = b.Nulls
	case b.Nulls == nil:
		derived.Nulls = a.Nulls
	default:
		derived.Nulls = f.arena.Bools(f.rows)
		either(derived.Nulls, a.Nulls, b.Nulls)
	}
	return derived
}

// nulls returns the null flags of v, even if none is set.
func (f frame) nulls(v value) []bool {
	if v.Nulls != nil {
		return v.Nulls
	}
	return filled(f.arena.Bools(f.rows), false)
}

func filled[T any](values []T, with T) []T {
	if len(values) > 0 {
		values[0] = with
	}
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
	return values
}

// bit compiles to no branch, unlike && and ||.
func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
