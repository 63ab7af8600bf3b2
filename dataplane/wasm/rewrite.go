package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/operator/abi"
)

const (
	magic = "\x00asm\x01\x00\x00\x00"

	customSection, importSection, tableSection, globalSection, codeSection = 0, 2, 4, 6, 10

	// mostTableEntries is far more functions than a module of the largest size has.
	mostTableEntries = 1 << 20
)

var errForeign = errors.New("it is a WebAssembly module, but not one that calls operator.Export")

// rewriter prepares a module for the sandbox. It has every loop and recursion burn fuel, and call the host's tick
// when that runs out. wazero's own way to stop a module leaves the machine code at every turn of every loop,
// which makes Go many times slower; and code that never leaves it would hold up the garbage collector of the whole worker.
type rewriter struct {
	// tick is the number of that import, and globals how many the module has of its own.
	tick, globals int
	// burn and burnBulk are the instructions that are put in.
	burn, burnBulk []byte
	// body is that of the function at hand.
	body []instruction
}

func rewrite(module []byte) ([]byte, error) {
	if !bytes.HasPrefix(module, []byte(magic)) {
		return nil, errors.New("it is no WebAssembly module")
	}
	r, s := &rewriter{tick: -1}, scanner{data: module[len(magic):]}
	out := append(make([]byte, 0, len(module)*9/8), magic...)
	for len(s.data) > 0 {
		id, section := s.byte(), scanner{data: s.sized()}
		content := section.data
		switch id {
		case customSection:
			continue
		case importSection:
			r.readImports(&section)
		case tableSection:
			checkTables(&section)
		case globalSection:
			content = r.addGlobals(&section)
		case codeSection:
			content = r.rewriteCode(&section)
		}
		if out = appendSized(append(out, id), content); section.err != nil {
			s.fail(section.err)
		}
	}
	if r.burn == nil {
		s.fail(errForeign)
	}
	return out, s.err
}

func (r *rewriter) readImports(s *scanner) {
	for number, count := 0, int(s.number()); number < count && s.err == nil; number++ {
		module, name, kind := string(s.sized()), string(s.sized()), s.byte()
		switch s.number(); {
		case module == abi.Host && name == abi.Tick:
			r.tick = number
		case strings.HasPrefix(module, "tsalps"):
			s.fail(errors.New("it was built with a later version of package operator than this tsalps has"))
		case kind != 0 || module != "wasi_snapshot_preview1":
			s.fail(fmt.Errorf("it imports %.40q from %.40q, which a sandbox does not have", name, module))
		}
	}
}

func checkTables(s *scanner) {
	count, _, _ := s.number(), s.byte(), s.byte()
	if count > 1 || s.number() > mostTableEntries {
		s.fail(errors.New("its tables are larger than Go makes them"))
	}
}

// addGlobals adds the fuel, and room to look at the length of a bulk instruction.
func (r *rewriter) addGlobals(s *scanner) []byte {
	if r.globals = int(s.number()); r.tick < 0 {
		s.fail(errForeign)
	}
	get := func(global int) []byte { return appendNumber([]byte{opGlobalGet}, global) }
	set := func(global int) []byte { return appendNumber([]byte{opGlobalSet}, global) }
	fuel, length := r.globals, r.globals+1
	// A full tank is 1<<17 turns, or 8 MiB of memory moved: about a millisecond.
	full, bytesPerTurnShift := appendConstant(nil, 1<<17), byte(6)
	refill := slices.Concat(
		get(fuel), []byte{opI32Const, 0, opI32LtS, opIf, typeNone},
		appendNumber([]byte{opCall}, r.tick), full, set(fuel), []byte{opEnd})
	r.burn = slices.Concat(get(fuel), []byte{opI32Const, 1, opI32Sub}, set(fuel), refill)
	r.burnBulk = slices.Concat(
		set(length), get(fuel), get(length), []byte{opI32Const, bytesPerTurnShift, opI32ShrU, opI32Sub}, set(fuel), get(length))
	mutableZero := []byte{typeI32, 1, opI32Const, 0, opEnd}
	return slices.Concat(appendNumber(nil, r.globals+2), s.data, mutableZero, mutableZero)
}

func (r *rewriter) rewriteCode(s *scanner) []byte {
	if r.burn == nil {
		s.fail(errForeign)
	}
	count := int(s.number())
	out := appendNumber(make([]byte, 0, len(s.data)*9/8), count)
	var rewritten []byte
	for ; count > 0 && s.err == nil; count-- {
		body := scanner{data: s.sized()}
		rewritten = r.rewriteFunction(rewritten[:0], &body)
		if out = appendSized(out, rewritten); body.err != nil {
			s.fail(body.err)
		}
	}
	return out
}
