package wasm

import "slices"

// mostLoopDepth bounds how often a table is repeated. A deeper loop goes by the table of the one around it.
const mostLoopDepth = 3

// structure appends a dispatch with real loops and direct jumps. Each loop gets a table of its own, for the
// rare entry that is not at its start, so the function still does the same from every position.
func (r *rewriter) structure(out []byte, d *dispatch) []byte {
	s := structurer{rewriter: r, dispatch: d, out: out}
	s.region(stretch{last: len(d.segments) - 1}, 0)
	return s.out
}

type structurer struct {
	*rewriter
	*dispatch
	out []byte
	// open has, for each label from the outermost, the segments that a branch to it can go on to.
	open []stretch
}

// stretch is some segments in a row.
type stretch struct {
	first, last int
	loop        bool
}

// region writes the segments and inner loops of a stretch, each after the end of a block that leads to it.
func (s *structurer) region(whole stretch, depth int) {
	var parts []stretch
	for first := whole.first; first <= whole.last; first = parts[len(parts)-1].last + 1 {
		part := stretch{first: first, last: first}
		if last := s.segments[first].last; last >= 0 && depth < mostLoopDepth && (first > whole.first || depth == 0) {
			part.last, part.loop = last, true
		}
		parts = append(parts, part)
	}
	for _, part := range slices.Backward(parts) {
		s.out, s.open = append(s.out, opBlock, typeNone), append(s.open, stretch{first: part.first, last: part.last})
	}
	s.enter(whole, parts)
	for number, part := range parts {
		if part.loop && number > 0 {
			s.setPosition(part.first)
		}
		if s.close(); part.loop {
			s.out, s.open = append(s.out, opLoop, typeNone), append(s.open, part)
			s.region(part, depth+1)
			s.close()
		} else {
			s.segment(part.first)
		}
	}
}

func (s *structurer) close() { s.out, s.open = append(s.out, opEnd), s.open[:len(s.open)-1] }

func (s *structurer) setPosition(segment int) {
	s.out = append(appendConstant(s.out, s.segments[segment].position), opLocalSet, 0)
}

// enter goes to the part that holds the position in local 0.
func (s *structurer) enter(whole stretch, parts []stretch) {
	start := s.segments[whole.first].position
	offset := append(appendConstant([]byte{opLocalGet, 0}, start), opI32Sub)
	s.out = append(append(append(s.out, offset...), opI32Eqz, opBrIf, 0), offset...)
	var labels []byte
	count, label := 0, 0
	for ; start+count < len(s.table) && int(s.table[start+count]) <= whole.last; count++ {
		if int(s.table[start+count]) > parts[label].last {
			label++
		}
		labels = appendNumber(labels, label)
	}
	s.out = append(appendNumber(append(s.out, opBrTable), count-1), labels...)
}

func (s *structurer) segment(number int) {
	body, depth := s.segments[number].body, 0
	for at := range body {
		i := &body[at]
		// beyond counts the labels between a branch's and that of the outer loop, which is no more.
		switch beyond := int(i.operand) - (depth + len(s.segments) - 1 - number); {
		case i.opcode != opBr && i.opcode != opBrIf || int(i.operand) < depth:
			s.out, depth = s.copy(s.out, i), depth+i.deepens()
		case beyond > 0:
			s.out = appendNumber(append(s.out, i.opcode), depth+len(s.open)+beyond-1)
		default:
			s.jump(number, s.segmentAt(body[at-2].operand), depth)
		}
	}
}

// jump branches to the innermost label that leads to a segment. Only a way back burns fuel.
func (s *structurer) jump(from, to, depth int) {
	if s.setPosition(to); to <= from {
		s.out = append(s.out, s.burn...)
	}
	for place, label := range slices.Backward(s.open) {
		if label.first <= to && to <= label.last && label.loop == (to <= from) {
			s.out = appendNumber(append(s.out, opBr), depth+len(s.open)-1-place)
			return
		}
	}
}
