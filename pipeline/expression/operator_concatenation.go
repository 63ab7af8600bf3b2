package expression

import "github.com/tsalps/tsalps/pipeline/record"

func concatenation(left, right *term) *term {
	return newTerm(record.String, func(f frame) value {
		l, leftMask := left.operand(f)
		r, rightMask := right.operand(f)
		in := operands[record.Span, record.Span]{l.Spans, r.Spans, leftMask, rightMask}
		out := f.derive(record.String, l, r)
		log := faultLog{frame: f, nulls: out.Nulls}

		// A newline follows each string, as in a cloned column, so that text kernels can sweep them all.
		size := 0
		for row := range out.Spans {
			x, y := in.at(row)
			length := x.Len() + y.Len()
			if length > maxStringBytes || !f.arena.MayMake(length) {
				log.add(row, tooMuchText)
				length = 0
			}
			out.Spans[row] = record.Span{Start: uint32(size), End: uint32(size + length)}
			size += length + 1
		}
		out.Text = f.arena.Text(size)
		for row, span := range out.Spans {
			x, y := in.at(row)
			joined := out.Text[span.Start:span.End]
			copy(joined[copy(joined, l.Text[x.Start:x.End]):], r.Text[y.Start:y.End])
			out.Text[span.End] = '\n'
		}
		out.faults = f.firstFaults(out.faults, log.faults)
		return out
	}, left, right).mayFail()
}
