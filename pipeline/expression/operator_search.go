package expression

import (
	"bytes"

	"github.com/tsalps/tsalps/pipeline/record"
)

// search compiles contains, startsWith and endsWith.
func search(operator string, haystack, needle *term) *term {
	if needle.constant != nil {
		literal := needle.constant.Bytes(0)
		switch operator {
		case "startsWith":
			return matchLiteral(haystack, literalMatcher{literal: literal, anchor: prefix, onMatch: true})
		case "endsWith":
			return matchLiteral(haystack, literalMatcher{literal: literal, anchor: suffix, onMatch: true})
		default:
			return predicate(haystack, func(out []bool, in record.Column, arena *record.Arena) {
				containLiteral(out, &in, literal, arena)
			})
		}
	}
	return newTerm(record.Bool, func(f frame) value {
		l, r := haystack.eval(f), needle.eval(f)
		out := f.derive(record.Bool, l, r)
		searchColumns(operator, out.Bools, &l.Column, &r.Column)
		return out
	}, haystack, needle)
}

func searchColumns(operator string, out []bool, haystacks, needles *record.Column) {
	switch operator {
	case "startsWith":
		for row := range out {
			out[row] = bytes.HasPrefix(haystacks.Bytes(row), needles.Bytes(row))
		}
	case "endsWith":
		for row := range out {
			out[row] = bytes.HasSuffix(haystacks.Bytes(row), needles.Bytes(row))
		}
	default:
		for row := range out {
			out[row] = bytes.Contains(haystacks.Bytes(row), needles.Bytes(row))
		}
	}
}
