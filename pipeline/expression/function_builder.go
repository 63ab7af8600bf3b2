package expression

import (
	"math"
	"slices"
	"unsafe"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
)

// maxStringBytes bounds a string that a function makes. It is as long as a line of input can be.
const maxStringBytes = 16 << 20

// site is a call whose arguments have the types of its function's parameters.
type site struct {
	call ast.Node
	// nodes lacks the arguments that were left out.
	nodes  []ast.Node
	terms  []*term
	result record.Type
	// repeats are those of the whole expression.
	repeats *regex.Repeats
}

// literal returns an argument that is a constant string.
func (s site) literal(argument int) string { return string(s.terms[argument].constant.Bytes(0)) }

// builder makes the term of a call.
type builder func(site) (*term, error)

// strict returns a term that is null or faulty wherever an argument is. kernel fills in the rest of out.
func (s site) strict(kernel func(in row, out outcome) outcome) *term {
	return newTerm(s.result, func(f frame) value {
		var inherited value
		columns := f.arena.Columns(len(s.terms))
		for i, argument := range s.terms {
			v := argument.eval(f)
			columns[i], inherited = v.Column, f.derive(anyType, inherited, v)
		}
		blank := f.derive(s.result, inherited, value{})
		out := kernel(row{columns: columns}, outcome{Column: blank.Column, log: faultLog{frame: f}})
		return value{Column: out.Column, faults: f.firstFaults(inherited.faults, out.log.faults)}
	}, s.terms...)
}

// row is one record's arguments.
type row struct {
	columns []record.Column
	at      int
}

func (r row) int(argument int) int64     { return r.columns[argument].Ints[r.at] }
func (r row) float(argument int) float64 { return r.columns[argument].Floats[r.at] }

func (r row) bytes(argument int) []byte { return r.columns[argument].Bytes(r.at) }

// text copies nothing, so its result must not outlive the batch.
func (r row) text(argument int) string {
	text := r.bytes(argument)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// outcome is the column that a kernel fills.
type outcome struct {
	record.Column
	log faultLog
	// ownsNulls is false while Nulls may belong to an argument.
	ownsNulls bool
}

// fail gives a row a fault, or makes it null if that is absent.
func (o *outcome) fail(row int, cause fault) {
	if cause != absent {
		o.log.add(row, cause)
		return
	}
	if !o.ownsNulls {
		nulls := filled(o.log.frame.arena.Bools(o.log.frame.rows), false)
		copy(nulls, o.Nulls)
		o.Nulls, o.ownsNulls = nulls, true
	}
	o.Nulls[row] = true
}

// appendText makes a row of the text that write appends.
func (o *outcome) appendText(in row, write func(dst []byte, r row) ([]byte, fault)) record.Span {
	start := len(o.Text)
	text, cause := write(o.Text, in)
	if cause == noFault && (len(text)-start > maxStringBytes || !o.log.frame.arena.MayMake(len(text)-start)) {
		cause = tooMuchText
	}
	if cause != noFault {
		o.fail(in.at, cause)
		text = text[:start]
	}
	// A newline follows each string, as in a cloned column, so that text kernels can sweep them all.
	text = append(text, '\n')
	o.Text = text
	return span(start, len(text)-1)
}

// reserveText makes room for what most functions make of these arguments. More than that comes from the heap.
func (o *outcome) reserveText(in row) {
	const bytesPerRow, mostReserved = 40, 4 << 20
	size := bytesPerRow * o.log.frame.rows
	for i := range in.columns {
		for _, span := range in.columns[i].Spans {
			size += span.Len()
		}
	}
	o.Text = o.log.frame.arena.Text(min(size, mostReserved))[:0]
}

type scalar interface{ int64 | float64 | bool }

func valuesOf[T scalar](column *record.Column) (values []T) {
	switch values := any(&values).(type) {
	case *[]int64:
		*values = column.Ints
	case *[]float64:
		*values = column.Floats
	case *[]bool:
		*values = column.Bools
	}
	return values
}

// total builds a function that has a value for all arguments, even those under a null.
func total[T scalar](compute func(row) T) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			values := valuesOf[T](&out.Column)
			for in.at = range values {
				values[in.at] = compute(in)
			}
			return out
		}), nil
	}
}

// partial builds a function that may fail. With a fault, compute returns the zero value.
func partial[T scalar](compute func(row) (T, fault)) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			values := valuesOf[T](&out.Column)
			clear(values)
			for in.at = range values {
				if out.IsNull(in.at) {
					continue
				}
				var cause fault
				if values[in.at], cause = compute(in); cause != noFault {
					out.fail(in.at, cause)
				}
			}
			return out
		}).mayFail(), nil
	}
}

// excerpts builds a function whose result is a part of its first argument, or null if from is negative. It copies no text.
func excerpts(find func(row) (from, to int)) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			out.Text = in.columns[0].Text
			for at, whole := range in.columns[0].Spans {
				from, to := 0, 0
				if in.at = at; !out.IsNull(at) {
					from, to = find(in)
				}
				if from < 0 {
					from, to = 0, 0
					out.fail(at, absent)
				}
				out.Spans[at] = record.Span{Start: whole.Start + uint32(from), End: whole.Start + uint32(to)}
			}
			return out
		}), nil
	}
}

// texts builds a function that makes new text.
func texts(write func(dst []byte, r row) ([]byte, fault)) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			out.reserveText(in)
			for in.at = range out.Spans {
				if end := uint32(len(out.Text)); out.IsNull(in.at) {
					out.Spans[in.at], out.Text = record.Span{Start: end, End: end}, append(out.Text, '\n')
				} else {
					out.Spans[in.at] = out.appendText(in, write)
				}
			}
			out.Text = slices.Grow(out.Text, record.Padding)
			return out
		}).mayFail(), nil
	}
}

// columnwise builds a function of one argument whose kernel takes the column whole.
func columnwise(kernel func(record.Column, *record.Arena) record.Column) builder {
	return func(s site) (*term, error) {
		argument := s.terms[0]
		return newTerm(s.result, func(f frame) value {
			input := argument.eval(f)
			output := value{Column: kernel(input.Column, f.arena), faults: input.faults}
			output.Nulls = input.Nulls
			return output
		}, argument), nil
	}
}

// same builds a function that returns its argument.
func same(s site) (*term, error) { return s.terms[0], nil }

// small notes that a function's result is a length or a position, so that arithmetic on it cannot overflow.
func small(build builder) builder {
	return func(s site) (*term, error) {
		t, err := build(s)
		if err != nil {
			return nil, err
		}
		return t.atMost(math.MaxUint32), nil
	}
}
