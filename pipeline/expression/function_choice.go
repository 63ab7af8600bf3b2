package expression

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

func choiceFunctions() []function {
	x, y, values := param("x", anyType), param("y", anyType), several("x", anyType)
	return []function{
		{"coalesce", takes(values), anyType, "the first value that is not null", "COALESCE({x})", ofOneType(coalesce)},
		{"nullIf", takes(x, y), anyType, "null if the two are equal, and otherwise x", "NULLIF({x}, {y})", ofOneType(nullIf)},
		{"least", takes(values), anyType, "the least of numbers, strings or times", "TSALPS_LEAST({x})", ofOneType(extreme(less))},
		{"greatest", takes(values), anyType, "the greatest of them", "TSALPS_GREATEST({x})", ofOneType(extreme(greater))},
		{"try", takes(x), anyType, "null where x would reject the record, and otherwise x", "{x}", try},
	}
}

// ofOneType turns ints beside floats into floats, and literals beside times into times.
func ofOneType(build builder) builder {
	return func(s site) (_ *term, err error) {
		s.result = s.terms[0].result
		if at := slices.IndexFunc(s.terms, func(t *term) bool { return t.result == record.Float || t.result == record.Time }); at >= 0 {
			s.result = s.terms[at].result
		}
		for i, argument := range s.terms {
			if argument.result == record.Int && s.result == record.Float {
				argument = toFloat(argument)
			}
			if s.terms[i], err = asTime(s.nodes[i], argument, s.result); err != nil {
				return nil, err
			}
			if s.terms[i].result != s.result {
				return nil, errorAt(s.nodes[i], "the values must have one type, not %s and %s", a(s.result), a(argument.result))
			}
		}
		return build(s)
	}
}

func coalesce(s site) (*term, error) {
	chosen := s.terms[0]
	for _, fallback := range s.terms[1:] {
		chosen = orElse(chosen, fallback)
	}
	return chosen, nil
}

func nullIf(s site) (*term, error) {
	if s.result == record.JSON || s.result == record.List {
		return nil, errorAt(s.call, "%s cannot be compared", a(s.result))
	}
	first, second := s.terms[0], s.terms[1]
	return newTerm(s.result, func(f frame) value {
		x, y := first.eval(f), second.eval(f)
		same, nulls := f.derive(record.Bool, x, y), f.arena.Bools(f.rows)
		compareColumns(same.Bools, equal, &x.Column, &y.Column, -1)
		either(nulls, f.nulls(x), f.known(same, true))
		x.Nulls, x.faults = nulls, same.faults
		return x
	}, first, second).atMost(first.magnitude), nil
}

func extreme(wanted orderings) builder {
	return func(s site) (*term, error) {
		if s.result == record.JSON || s.result == record.List || s.result == record.Bool {
			return nil, errorAt(s.call, "%s has no order", a(s.result))
		}
		return s.strict(func(in row, out outcome) outcome {
			f, best := out.log.frame, in.columns[0]
			better := f.arena.Bools(f.rows)
			for _, rival := range in.columns[1:] {
				compareColumns(better, wanted, &rival, &best, -1)
				best = f.choose(better, value{Column: rival}, value{Column: best})
			}
			best.Nulls = out.Nulls
			out.Column = best
			return out
		}), nil
	}
}

func try(s site) (*term, error) {
	risky := s.terms[0]
	safe := newTerm(risky.result, func(f frame) value {
		v := risky.eval(f)
		if v.faults == nil {
			return v
		}
		nulls := f.arena.Bools(f.rows)
		for row, cause := range v.faults {
			nulls[row] = cause != noFault || v.IsNull(row)
		}
		v.Nulls, v.faults = nulls, nil
		return v
	}, risky).atMost(risky.magnitude)
	safe.canFail = false
	return safe, nil
}
