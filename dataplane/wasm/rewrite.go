package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/operator/abi"
)

const magic = "\x00asm\x01\x00\x00\x00"

var errForeign = errors.New("it is a WebAssembly module, but not one that calls operator.Export")

// rewriter prepares a module for the sandbox. It has every loop and recursion burn fuel, and call the host's tick
// when that runs out. wazero's own way to stop a module leaves the machine code at every turn of every loop,
// which makes Go many times slower; and code that never leaves it would hold up the garbage collector of the whole worker.
type rewriter struct {
	// imports and globals count the module's own.
	imports, globals int
	meter
	// body is that of the function at hand.
	body []instruction
}

func rewrite(module []byte) ([]byte, error) {
	if !bytes.HasPrefix(module, []byte(magic)) {
		return nil, errors.New("it is no WebAssembly module")
	}
	r, s := &rewriter{meter: meter{tick: -1}}, scanner{data: module[len(magic):]}
	out, last := append(make([]byte, 0, len(module)*9/8), magic...), byte(0)
	for len(s.data) > 0 {
		id, section := s.byte(), scanner{data: s.sized()}
		if id == customSection {
			continue
		}
		s.expect(id > last)
		out, last = appendSized(append(out, id), r.rewriteSection(id, &section)), id
		if section.expect(len(section.data) == 0); section.err != nil {
			s.fail(section.err)
		}
	}
	if r.tick < 0 {
		s.fail(errForeign)
	}
	return out, s.err
}

func (r *rewriter) rewriteSection(id byte, s *scanner) []byte {
	switch content := s.data; id {
	case importSection:
		r.imports = s.each(mostImports, func(number int) { r.readImport(s, number) })
		return content
	case globalSection:
		return r.addGlobals(s)
	case codeSection:
		return r.rewriteCode(s)
	default:
		checkSection(id, s)
		return content
	}
}

func (r *rewriter) readImport(s *scanner, number int) {
	module, name, isFunction := string(s.sized()), string(s.sized()), s.byte() == 0
	switch s.number(); {
	case isFunction && module == abi.Host && name == abi.Tick:
		r.tick = number
	case strings.HasPrefix(module, "tsalps"):
		s.fail(errors.New("it was built with a later version of package operator than this tsalps has"))
	case !isFunction || module != "wasi_snapshot_preview1":
		s.fail(fmt.Errorf("it imports %.40q from %.40q, which a sandbox does not have", name, module))
	}
}

// addGlobals adds those of the meter.
func (r *rewriter) addGlobals(s *scanner) []byte {
	var own []byte
	r.globals = s.each(mostGlobals, func(number int) {
		if number == 0 {
			own = s.data
		}
		s.valueType()
		s.byte()
		s.constant()
	})
	r.fuel, r.length = r.globals, r.globals+1
	mutableZero := []byte{typeI32, 1, opI32Const, 0, opEnd}
	return slices.Concat(appendNumber(nil, r.globals+2), own, mutableZero, mutableZero)
}

func (r *rewriter) rewriteCode(s *scanner) []byte {
	if r.tick < 0 || r.length == 0 {
		s.fail(errForeign)
	}
	bodies := make([]byte, 0, len(s.data)*9/8)
	var rewritten []byte
	count := s.each(mostEntries, func(int) {
		body := scanner{data: s.sized()}
		rewritten = r.rewriteFunction(rewritten[:0], &body)
		if bodies = appendSized(bodies, rewritten); body.err != nil {
			s.fail(body.err)
		}
	})
	return append(appendNumber(nil, count), bodies...)
}

// rewriteFunction appends a body that burns fuel.
func (r *rewriter) rewriteFunction(out []byte, s *scanner) []byte {
	whole := s.data
	checkLocals(s)
	out = append(out, whole[:len(whole)-len(s.data)]...)
	calls, callsHost := false, false
	for r.body = r.body[:0]; len(s.data) > 0; {
		i := s.next()
		switch i.opcode {
		case opGlobalGet, opGlobalSet:
			s.expect(int(i.operand) < r.globals)
		case opCall, opCallIndirect:
			calls, callsHost = true, callsHost || i.opcode == opCall && int(i.operand) < r.imports
		}
		r.body = append(r.body, i)
	}
	if r.price = 1 + len(r.body)/instructionsPerUnit; callsHost {
		r.price = fullTank
	}
	// A short function that calls no other is paid for by its caller.
	if calls || r.price > 1 {
		out = r.burn(out)
	}
	if d := findDispatch(r.body); d != nil {
		return r.copyAll(r.structure(r.copyAll(out, d.before), d), d.after)
	}
	return r.copyAll(out, r.body)
}
