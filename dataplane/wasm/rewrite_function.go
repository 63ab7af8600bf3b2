package wasm

import (
	"errors"
	"slices"
)

// function rewrites the body of one function after another.
//
// Besides burning fuel, it shortens jumps. Go's compiler makes each by setting a local to the number of its
// target and going back to a br_table at the top of the function. Where that would only leave a block
// that is still open, the jump leaves it at once, which saves both the table and the fuel.
type function struct {
	*rewriter
	out []byte
	// open has the number of each block that is open, from the outermost, and blocks counts them all.
	open   []int
	blocks int
	// loop is the place in open of the loop around the br_table, and targets that of the block for each of its entries.
	// A block is still open if open has the same number there as dispatched.
	loop                int
	targets, dispatched []int
	// recent is the two instructions before the one at hand, and nesting is where the blocks that came in a row began.
	recent  [2]instruction
	nesting int
	// straight says that nothing so far can have been skipped, burnt that fuel was burnt meanwhile, and calls that there are calls.
	straight, burnt, calls bool
}

func (f *function) rewrite(s *scanner) []byte {
	*f = function{rewriter: f.rewriter, out: f.out[:0], open: append(f.open[:0], 0), loop: -1, nesting: -1, straight: true}
	whole := s.data
	for count := s.number(); count > 0 && s.err == nil; count-- {
		s.number()
		s.byte()
	}
	f.out = append(f.out, whole[:len(whole)-len(s.data)]...)
	start := len(f.out)
	for i := (instruction{}); len(s.data) > 0; f.recent = [2]instruction{f.recent[1], i} {
		before := s.data
		if s.next(&i); len(f.open) == 0 {
			s.fail(errCutShort)
		} else if (i.opcode == opGlobalGet || i.opcode == opGlobalSet) && int(i.operand) >= f.globals {
			s.fail(errors.New("it uses a global that it does not have"))
		} else {
			f.emit(&i, before[:len(before)-len(s.data)])
		}
	}
	if f.calls && !f.burnt {
		f.out = slices.Insert(f.out, start, f.burn...)
	}
	return f.out
}

func (f *function) emit(i *instruction, written []byte) {
	nesting := f.nesting
	if i.opcode != opBlock && (i.opcode != opLocalGet || f.recent[1].opcode != opBlock) {
		f.nesting = -1
	}
	switch i.opcode {
	case opBlock, opIf:
		f.enter()
	case opLoop:
		f.enter()
		f.out, f.burnt = append(append(f.out, written...), f.burn...), f.burnt || f.straight
		if i.operand == typeNone {
			f.nesting = len(f.open) - 1
		}
		return
	case opEnd:
		f.open = f.open[:len(f.open)-1]
	case opBrTable:
		if nesting >= 0 && f.recent[1].opcode == opLocalGet && f.recent[1].operand == 0 {
			f.noteDispatch(nesting, i.labels)
		}
	case opBr:
		if label, shorter := f.shortcut(int(i.operand)); shorter {
			written = appendNumber([]byte{opBr}, label)
		}
	case opCall, opCallIndirect:
		f.calls = true
	case opPrefix:
		if i.operand == memoryCopy || i.operand == memoryFill {
			f.out = append(f.out, f.burnBulk...)
		}
	}
	f.out = append(f.out, written...)
	f.straight = f.straight && (i.opcode == opBlock || i.opcode > opCallIndirect)
}

func (f *function) enter() {
	f.blocks++
	f.open = append(f.open, f.blocks)
}

// noteDispatch takes a br_table of local 0 that has nothing but blocks between itself and a loop.
func (f *function) noteDispatch(loop int, labels []uint32) {
	f.loop, f.dispatched, f.targets = loop, slices.Clone(f.open), nil
	for _, label := range labels {
		f.targets = append(f.targets, len(f.open)-1-int(label))
	}
}

// shortcut returns the label that a jump to the loop would come to, if it can be reached from here.
func (f *function) shortcut(label int) (shorter int, found bool) {
	number, set := &f.recent[0], &f.recent[1]
	if f.loop < 0 || len(f.open)-1-label != f.loop || number.opcode != opI32Const || set.opcode != opLocalSet || set.operand != 0 {
		return 0, false
	}
	target := f.targets[min(int(number.operand), len(f.targets)-1)]
	return len(f.open) - 1 - target, f.loop < target && target < len(f.open) && f.open[target] == f.dispatched[target]
}
