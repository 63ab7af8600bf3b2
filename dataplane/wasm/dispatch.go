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
	// last is the last segment of the loop that starts here, and around the first of the next loop out. Either may be -1.
	last, around int
	// targets holds the segments that it jumps to.
	targets []int
	// entered says that the way here may lead through the start of the loop around it, or of the function.
	entered bool
}

// mostSegments is the bound that Go sets.
const mostSegments = 1 << 16

// findDispatch returns nil for a function that does not have that form in every detail.
func findDispatch(body []instruction) *dispatch {
	loop := slices.IndexFunc(body, func(i instruction) bool { return i.opcode == opLoop })
	if loop < 0 || body[loop].operand != typeNone {
		return nil
	}
	rest := body[loop+1:]
	blocks := slices.IndexFunc(rest, func(i instruction) bool { return i.opcode != opBlock || i.operand != typeNone })
	if blocks < 1 || blocks > mostSegments || len(rest) < blocks+3 {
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
	d.markEntries()
	return d
}

// place gives each segment its position, and reports whether the table goes through them all in order.
func (d *dispatch) place() bool {
	next := 0
	for position, number := range d.table {
		if int(number) == next && next < len(d.segments) {
			d.segments[next] = segment{position: position, last: -1, around: -1}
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
			target := d.segmentAt(rest[at-2].operand)
			if d.segments[number].targets = append(d.segments[number].targets, target); target <= number {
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
			outer.last, d.segments[inner].around = max(outer.last, d.segments[inner].last), first
		}
	}
}

// markEntries finds the ways into the middle of loops. All others are left out, since each costs the code there its registers.
func (d *dispatch) markEntries() {
	for number := range d.segments {
		if d.resumesAt(number) {
			for part := number; part >= 0; part = d.segments[part].around {
				d.segments[part].entered = true
			}
		}
		for _, part := range d.segments[number].targets {
			for ; d.segments[part].around > number; part = d.segments[part].around {
				d.segments[part].entered = true
			}
		}
	}
}

// resumesAt reports whether a goroutine may go on at a segment. It does after a call, and, once it
// has recovered from a panic, at the one that runs its deferred calls, which needs only the stack pointer.
func (d *dispatch) resumesAt(number int) bool {
	const stackPointer = 1
	readsRegister := func(i instruction) bool { return i.opcode == opLocalGet && i.operand > stackPointer }
	if number == 0 || d.segments[number-1].endsWithCall() {
		return true
	}
	return d.segments[number].endsWithCall() && !slices.ContainsFunc(d.segments[number].body, readsRegister)
}

// endsWithCall goes by the branch that follows one, and leaves the function when another goroutine is to run.
func (s *segment) endsWithCall() bool {
	return len(s.body) > 0 && s.body[len(s.body)-1].opcode == opBrIf
}
