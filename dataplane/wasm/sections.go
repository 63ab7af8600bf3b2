package wasm

// The sections that Go writes, in their order.
const (
	customSection, typeSection, importSection, functionSection, tableSection = 0, 1, 2, 3, 4
	memorySection, globalSection, exportSection, elementSection              = 5, 6, 7, 9
	codeSection, dataSection                                                 = 10, 11
)

// These are several times what Go makes of a module of the largest size.
const (
	mostEntries                        = 1 << 19
	mostTypes, mostImports, mostLocals = 1 << 10, 1 << 8, 1 << 8
	mostGlobals                        = 1 << 6
)

// checkSection reads one that stays as it is. wazero makes room for all that a count promises
// before it reads any, so one damaged byte could have it ask for more memory than the machine has.
func checkSection(id byte, s *scanner) {
	const function, functionReference = 0x60, 0x70
	valueType, number := func(int) { s.valueType() }, func(int) { s.number() }
	switch id {
	case typeSection:
		s.each(mostTypes, func(int) {
			s.expect(s.byte() == function)
			s.each(mostLocals, valueType)
			s.each(mostLocals, valueType)
		})
	case functionSection:
		s.each(mostEntries, number)
	case tableSection:
		s.each(1, func(int) {
			s.expect(s.byte() == functionReference)
			s.limits()
		})
	case memorySection:
		s.each(1, func(int) { s.limits() })
	case exportSection:
		s.each(mostImports, func(int) {
			s.sized()
			s.byte()
			s.number()
		})
	case elementSection:
		s.each(1, func(int) {
			s.offset()
			s.each(mostEntries, number)
		})
	case dataSection:
		s.each(mostEntries, func(int) {
			s.offset()
			s.sized()
		})
	default:
		s.expect(false)
	}
}

func checkLocals(s *scanner) {
	locals := 0
	s.each(mostLocals, func(int) {
		locals += int(s.number())
		s.valueType()
	})
	s.expect(locals <= mostLocals)
}

// each has read take the entries of a vector, and returns their count.
func (s *scanner) each(most int, read func(number int)) int {
	count := int(s.number())
	s.expect(count <= most)
	for number := 0; number < count && s.err == nil; number++ {
		read(number)
	}
	return count
}

func (s *scanner) valueType() { s.expect(isValueType(s.byte())) }

func isValueType(b byte) bool { return typeF64 <= b && b <= typeI32 }

func (s *scanner) limits() {
	bounded := s.byte()
	if s.expect(bounded <= 1 && s.number() <= mostEntries); bounded == 1 {
		s.number()
	}
}

// offset reads the start of a segment of the table or the memory.
func (s *scanner) offset() {
	s.expect(s.byte() == 0)
	s.constant()
}

func (s *scanner) constant() {
	opcode := s.next().opcode
	s.expect(opI32Const <= opcode && opcode <= opF64Const && s.byte() == opEnd)
}
