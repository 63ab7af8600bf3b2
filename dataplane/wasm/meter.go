package wasm

// A unit of fuel pays for a turn of a loop or a call, for more in a long function, or for some bytes of memory that are moved.
const (
	// fullTank lasts about a millisecond.
	fullTank            = 1 << 17
	instructionsPerUnit = 256
	bytesPerUnitShift   = 6
	// freeBytes is the longest move of a fixed length that counts as any other instruction.
	freeBytes = 1 << 10
)

// meter writes the instructions that burn fuel.
type meter struct {
	// tick is the number of that import. fuel is a global, and length one that holds the length of a move for a moment.
	tick, fuel, length int
	// price is that of a turn in the function at hand.
	price int
}

func (m *meter) copyAll(out []byte, instructions []instruction) []byte {
	for at := range instructions {
		out = m.copy(out, instructions, at)
	}
	return out
}

// copy appends one of some instructions, with what it burns.
func (m *meter) copy(out []byte, instructions []instruction, at int) []byte {
	i := &instructions[at]
	if i.is(opPrefix, memoryCopy) || i.is(opPrefix, memoryFill) {
		if at == 0 || !instructions[at-1].isConstantUpTo(freeBytes) {
			out = m.burnLength(out)
		}
	}
	if out = append(out, i.written...); i.opcode == opLoop {
		out = m.burn(out)
	}
	return out
}

func (m *meter) burn(out []byte) []byte { return m.refillIfDry(m.payTurn(out)) }

// burnLength pays for as many bytes as the top of the stack says.
func (m *meter) burnLength(out []byte) []byte {
	out = appendIndexed(appendIndexed(out, opGlobalSet, m.length), opGlobalGet, m.fuel)
	out = append(appendIndexed(out, opGlobalGet, m.length), opI32Const, bytesPerUnitShift, opI32ShrU)
	return appendIndexed(m.refillIfDry(m.pay(out)), opGlobalGet, m.length)
}

// burnAndBranch keeps the call of tick off the common way, where it would cost a loop its registers.
func (m *meter) burnAndBranch(out []byte, label int) []byte {
	out = appendIndexed(append(m.payTurn(out), opI32GeS), opBrIf, label)
	return appendIndexed(m.refill(out), opBr, label)
}

func (m *meter) payTurn(out []byte) []byte {
	return m.pay(appendConstant(appendIndexed(out, opGlobalGet, m.fuel), m.price))
}

// pay takes the fuel and a price from the stack, and leaves the rest of the fuel and a zero to compare that with.
func (m *meter) pay(out []byte) []byte {
	out = appendIndexed(append(out, opI32Sub), opGlobalSet, m.fuel)
	return append(appendIndexed(out, opGlobalGet, m.fuel), opI32Const, 0)
}

func (m *meter) refillIfDry(out []byte) []byte {
	return append(m.refill(append(out, opI32LtS, opIf, typeNone)), opEnd)
}

func (m *meter) refill(out []byte) []byte {
	return appendIndexed(appendConstant(appendIndexed(out, opCall, m.tick), fullTank), opGlobalSet, m.fuel)
}
