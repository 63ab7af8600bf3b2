package wasm

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The opcodes that the rewriter tells apart.
const (
	opBlock, opLoop, opIf, opEnd     = 0x02, 0x03, 0x04, 0x0b
	opBr, opBrIf, opBrTable          = 0x0c, 0x0d, 0x0e
	opCall, opCallIndirect           = 0x10, 0x11
	opLocalGet, opLocalSet           = 0x20, 0x21
	opGlobalGet, opGlobalSet         = 0x23, 0x24
	opI32Const, opF64Const           = 0x41, 0x44
	opI32LtS, opI32LtU, opI32GeS     = 0x48, 0x49, 0x4e
	opI32Sub, opI32ShrU              = 0x6b, 0x76
	opUnreachable                    = 0x00
	opPrefix, memoryCopy, memoryFill = 0xfc, 10, 11

	typeI32, typeF64, typeNone = 0x7f, 0x7c, 0x40

	// signBit is that of the last byte of a signed LEB128.
	signBit = 0x40
)

var (
	errCutShort = errors.New("it is cut short or damaged")
	errNotGo    = errors.New("it is damaged, or was not made by Go's compiler")
)

// scanner reads the binary format. It keeps its first error, and has no more bytes after that.
type scanner struct {
	data []byte
	err  error
}

func (s *scanner) fail(err error) {
	if s.data = nil; s.err == nil {
		s.err = err
	}
}

// expect fails unless the module is as Go makes them.
func (s *scanner) expect(usual bool) {
	if !usual {
		s.fail(errNotGo)
	}
}

func (s *scanner) take(count uint32) []byte {
	if uint64(count) > uint64(len(s.data)) {
		s.fail(errCutShort)
		return nil
	}
	taken := s.data[:count]
	s.data = s.data[count:]
	return taken
}

func (s *scanner) byte() byte {
	if taken := s.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// number reads a LEB128. Of a long or signed one it gives the low bits as they are written.
func (s *scanner) number() (value uint32) {
	for shift := 0; ; shift += 7 {
		b := s.byte()
		if value |= uint32(b&0x7f) << shift; b < 0x80 {
			return value
		}
	}
}

// sized reads bytes that follow their length.
func (s *scanner) sized() []byte { return s.take(s.number()) }

// instruction is an opcode with the first of its immediates.
type instruction struct {
	opcode  byte
	operand uint32
	written []byte
}

func (i *instruction) is(opcode byte, operand uint32) bool {
	return i.opcode == opcode && i.operand == operand
}

// isConstantUpTo reports whether it is an i32.const that is neither negative nor larger.
func (i *instruction) isConstantUpTo(most uint32) bool {
	return i.opcode == opI32Const && i.operand <= most && i.written[len(i.written)-1]&signBit == 0
}

// deepens returns by how many labels.
func (i *instruction) deepens() int {
	switch i.opcode {
	case opBlock, opLoop, opIf:
		return 1
	case opEnd:
		return -1
	default:
		return 0
	}
}

// labels returns those of a br_table, which end with the default.
func (i *instruction) labels() (labels []uint32) {
	s := scanner{data: i.written[1:]}
	for s.number(); len(s.data) > 0; {
		labels = append(labels, s.number())
	}
	return labels
}

// next reads an instruction. It knows those that Go's compiler uses.
func (s *scanner) next() (i instruction) {
	before := s.data
	i.opcode = s.byte()
	switch op := i.opcode; {
	case op <= 0x01 || op == 0x05 || op == opEnd || op == 0x0f || op == 0x1a || op == 0x1b || 0x45 <= op && op <= 0xc4:
	case opBlock <= op && op <= opIf:
		result := s.byte()
		i.operand = uint32(result)
		s.expect(result == typeNone || isValueType(result))
	case op == opBr || op == opBrIf || op == opCall || opLocalGet <= op && op <= opGlobalSet || 0x3f <= op && op <= 0x42:
		i.operand = s.number()
	case op == opCallIndirect || 0x28 <= op && op <= 0x3e:
		s.number()
		s.number()
	case op == 0x43 || op == 0x44:
		s.take(4 << (op - 0x43))
	case op == opBrTable:
		for left := int(s.number()); left >= 0 && s.err == nil; left-- {
			s.number()
		}
	case op == opPrefix:
		s.prefixed(&i)
	default:
		s.fail(fmt.Errorf("it has the instruction 0x%02x, which Go does not use", op))
	}
	i.written = before[:len(before)-len(s.data)]
	return i
}

func (s *scanner) prefixed(i *instruction) {
	const lastConversion = 7
	switch i.operand = s.number(); {
	case i.operand == memoryCopy:
		s.take(2)
	case i.operand == memoryFill:
		s.take(1)
	case i.operand > lastConversion:
		s.fail(fmt.Errorf("it has the instruction 0xfc %d, which Go does not use", i.operand))
	}
}

func appendNumber(data []byte, value int) []byte { return binary.AppendUvarint(data, uint64(value)) }

func appendIndexed(data []byte, opcode byte, index int) []byte {
	return appendNumber(append(data, opcode), index)
}

func appendSized(data, content []byte) []byte {
	return append(appendNumber(data, len(content)), content...)
}

// appendConstant appends an i32.const that is not negative. Its LEB128 is signed, so it may need one more byte.
func appendConstant(data []byte, value int) []byte {
	const more = 0x80
	if data = appendIndexed(data, opI32Const, value); data[len(data)-1]&signBit != 0 {
		data[len(data)-1] |= more
		data = append(data, 0)
	}
	return data
}
