package wasm

import "slices"

// structure appends a dispatch with real loops and direct jumps.
// Local 0 still has the position, for the rare entry into a function or a loop that is not at its start.
func (m *meter) structure(out []byte, d *dispatch) []byte {
	s := structurer{meter: m, dispatch: d, out: out, labels: make([]int, len(d.segments))}
	s.region(stretch{last: len(d.segments) - 1})
	return s.out
}

type structurer struct {
	*meter
	*dispatch
	out []byte
	// open counts the labels around the instruction at hand.
	// labels has, for the segment that each of them leads to, how many were open with it.
	open   int
	labels []int
}

// stretch is some segments in a row.
type stretch struct {
	first, last int
	loop        bool
}

// region writes the segments and inner loops of a stretch, each after the end of a block that leads to it.
func (s *structurer) region(whole stretch) {
	var parts []stretch
	for first := whole.first; first <= whole.last; first = parts[len(parts)-1].last + 1 {
		part := stretch{first: first, last: first}
		if last := s.segments[first].last; last >= 0 && (first > whole.first || !whole.loop) {
			part.last, part.loop = last, true
		}
		parts = append(parts, part)
	}
	for _, part := range slices.Backward(parts[1:]) {
		s.begin(opBlock, part.first)
	}
	if !whole.loop || slices.ContainsFunc(parts[1:], func(part stretch) bool { return s.segments[part.first].entered }) {
		s.enter(parts)
	}
	for number, part := range parts {
		if number > 0 {
			if part.loop {
				s.setPosition(part.first)
			}
			s.end()
		}
		if part.loop {
			s.begin(opLoop, part.first)
			s.region(part)
			s.end()
		} else {
			s.segment(part.first)
		}
	}
}

func (s *structurer) begin(opcode byte, leadsTo int) {
	s.out, s.open = append(s.out, opcode, typeNone), s.open+1
	s.labels[leadsTo] = s.open
}

func (s *structurer) end() { s.out, s.open = append(s.out, opEnd), s.open-1 }

func (s *structurer) setPosition(segment int) {
	s.out = append(appendConstant(s.out, s.segments[segment].position), opLocalSet, 0)
}

// enter goes to the part that holds the position in local 0, and traps if nothing should lead there.
func (s *structurer) enter(parts []stretch) {
	s.out = append(s.out, opBlock, typeNone)
	for label, part := range parts {
		start, end := s.segments[part.first].position, len(s.table)
		if part.last+1 < len(s.segments) {
			end = s.segments[part.last+1].position
		}
		if label == 0 || s.segments[part.first].entered {
			s.out = append(appendConstant(append(s.out, opLocalGet, 0), start), opI32Sub)
			s.out = appendIndexed(append(appendConstant(s.out, end-start), opI32LtU), opBrIf, label)
		}
	}
	s.out = append(s.out, opUnreachable, opEnd)
}

func (s *structurer) segment(number int) {
	body, depth := s.segments[number].body, 0
	for at := range body {
		i := &body[at]
		// beyond counts the labels between a branch's and that of the outer loop, which is no more.
		switch beyond := int(i.operand) - (depth + len(s.segments) - 1 - number); {
		case i.opcode != opBr && i.opcode != opBrIf || int(i.operand) < depth:
			s.out, depth = s.copy(s.out, body, at), depth+i.deepens()
		case beyond > 0:
			s.out = appendIndexed(s.out, i.opcode, depth+s.open+beyond-1)
		default:
			s.jump(number, s.segmentAt(body[at-2].operand), depth)
		}
	}
}

// jump branches to a segment, or to the outermost loop that has to be entered for it. Only a way back burns fuel.
// The instructions before it have set the position.
func (s *structurer) jump(from, to, depth int) {
	if to <= from {
		s.out = s.burnAndBranch(s.out, depth+s.open-s.labels[to])
		return
	}
	for s.segments[to].around > from {
		to = s.segments[to].around
	}
	s.out = appendIndexed(s.out, opBr, depth+s.open-s.labels[to])
}
