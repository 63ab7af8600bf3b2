package wasm

import "slices"

// dispatch is a function in the form that Go's compiler gives it, so that a goroutine can go on from anywhere:
//
//	loop
//	  block ... block
//	    local.get 0; br_table
//	  end; the first segment; end; the second; ...
//	end
//
// A jump sets local 0 to a position, and goes back to the table. That is slow, and hides the real loops from wazero.
type dispatch struct {
	before, after []instruction
	segments      []segment
	// table has the segment of each position, and never falls.
	table []uint32
}

type segment struct {
	body []instruction
	// position is its first in the table.
	position int
	// last is the last segment of the loop that starts here, or -1.
	last int
}

// findDispatch returns nil for a function that does not have that form in every detail.
func findDispatch(body []instruction) *dispatch {
	loop := slices.IndexFunc(body, func(i instruction) bool { return i.opcode == opLoop })
	if loop < 0 || body[loop].operand != typeNone {
		return nil
	}
	rest := body[loop+1:]
	blocks := slices.IndexFunc(rest, func(i instruction) bool { return i.opcode != opBlock || i.operand != typeNone })
	if blocks < 1 || len(rest) < blocks+3 {
		return nil
	}
	if rest = rest[blocks:]; !rest[0].is(opLocalGet, 0) || rest[1].opcode != opBrTable || rest[2].opcode != opEnd {
		return nil
	}
	d := &dispatch{before: body[:loop], segments: make([]segment, blocks), table: rest[1].labels()}
	if !d.place() || !d.cut(rest[3:]) {
		return nil
	}
	d.nest()
	return d
}

// place gives each segment its position, and reports whether the table goes through them all in order.
func (d *dispatch) place() bool {
	next := 0
	for position, number := range d.table {
		if int(number) == next && next < len(d.segments) {
			d.segments[next] = segment{position: position, last: -1}
			next++
		} else if int(number) != next-1 {
			return false
		}
	}
	return next == len(d.segments)
}

// cut finds the segments and their loops, and reports whether each branch out of one is a jump or leaves the outer loop.
func (d *dispatch) cut(rest []instruction) bool {
	number, start, depth := 0, 0, 0
	for at := range rest {
		// toLoop is the label of the outer loop.
		switch i, toLoop := &rest[at], depth+len(d.segments)-1-number; {
		case i.opcode == opEnd && depth == 0:
			d.segments[number].body = rest[start:at]
			if number, start = number+1, at+1; number == len(d.segments) {
				d.after = rest[start:]
				return true
			}
		case i.opcode == opBrTable:
			return false
		case i.opcode != opBr && i.opcode != opBrIf || int(i.operand) < depth || int(i.operand) > toLoop:
			depth += i.deepens()
		case i.is(opBr, uint32(toLoop)) && at >= start+2 && rest[at-2].opcode == opI32Const && rest[at-1].is(opLocalSet, 0):
			if target := d.segmentAt(rest[at-2].operand); target <= number {
				d.segments[target].last = number
			}
		default:
			return false
		}
	}
	return false
}

func (d *dispatch) segmentAt(position uint32) int {
	return int(d.table[min(int(position), len(d.table)-1)])
}

// nest lengthens each loop until it holds all of those that start inside it.
func (d *dispatch) nest() {
	for first := range slices.Backward(d.segments) {
		outer := &d.segments[first]
		for inner := first + 1; inner <= outer.last; inner = max(inner, d.segments[inner].last) + 1 {
			outer.last = max(outer.last, d.segments[inner].last)
		}
	}
}
