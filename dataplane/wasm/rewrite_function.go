package wasm

import (
	"errors"
	"slices"
)

// rewriteFunction appends a body that burns fuel.
func (r *rewriter) rewriteFunction(out []byte, s *scanner) []byte {
	whole := s.data
	for count := s.number(); count > 0 && s.err == nil; count-- {
		s.number()
		s.byte()
	}
	out = append(out, whole[:len(whole)-len(s.data)]...)
	for r.body = r.body[:0]; len(s.data) > 0; {
		i := s.next()
		if (i.opcode == opGlobalGet || i.opcode == opGlobalSet) && int(i.operand) >= r.globals {
			s.fail(errors.New("it uses a global that it does not have"))
		}
		r.body = append(r.body, i)
	}
	if slices.ContainsFunc(r.body, func(i instruction) bool { return i.opcode == opCall || i.opcode == opCallIndirect }) {
		out = append(out, r.burn...)
	}
	if d := findDispatch(r.body); d != nil {
		return r.copyAll(r.structure(r.copyAll(out, d.before), d), d.after)
	}
	return r.copyAll(out, r.body)
}

func (r *rewriter) copyAll(out []byte, instructions []instruction) []byte {
	for i := range instructions {
		out = r.copy(out, &instructions[i])
	}
	return out
}

func (r *rewriter) copy(out []byte, i *instruction) []byte {
	if i.opcode == opPrefix && (i.operand == memoryCopy || i.operand == memoryFill) {
		out = append(out, r.burnBulk...)
	}
	if out = append(out, i.written...); i.opcode == opLoop {
		out = append(out, r.burn...)
	}
	return out
}
