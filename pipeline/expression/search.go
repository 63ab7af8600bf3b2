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
			return matchLiteral(haystack, pattern{literal: literal, anchor: prefix, onMatch: true})
		case "endsWith":
			return matchLiteral(haystack, pattern{literal: literal, anchor: suffix, onMatch: true})
		default:
			return predicate(haystack, func(out []bool, in record.Column, _ *record.Arena) { containLiteral(out, &in, literal) })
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

func containLiteral(out []bool, in *record.Column, literal []byte) {
	end, ok := sweepable(in.Spans)
	if !ok {
		for row := range out {
			out[row] = bytes.Contains(in.Bytes(row), literal)
		}
		return
	}
	// next is the first match at or after the start of the row, or else past the end.
	text, next := in.Text[:end], -1
	out = out[:len(in.Spans)]
	for row, span := range in.Spans {
		if start := int(span.Start); next < start {
			next = end + 1
			if found := bytes.Index(text[start:], literal); found >= 0 {
				next = start + found
			}
		}
		out[row] = next+len(literal) <= int(span.End)
	}
}

// sweepable reports whether one search from the first span to end serves them
// all: they must ascend, with so little between them that it beats a search of each.
func sweepable(spans []record.Span) (end int, ok bool) {
	const gapWorthACall = 32
	if len(spans) == 0 {
		return 0, false
	}
	covered, previous := 0, uint32(0)
	for _, span := range spans {
		if span.Start < previous {
			return 0, false
		}
		covered, previous, end = covered+span.Len(), span.Start, max(end, int(span.End))
	}
	return end, end-int(spans[0].Start) <= covered+gapWorthACall*len(spans)
}
