package statemgr

import (
	"math/bits"
	"math/rand/v2"
)

// Tables of up to 1<<smallOrder entries are cut from blocks of up to blockEntries.
const smallOrder, blockEntries = 7, 2048

// bagAllocator is what the bags of a collector share: how keys are hashed, and the memory of small tables.
// Most groups are small, and allocating for each as it grows would take longer than all the rest.
type bagAllocator struct {
	// seed is random, so that no input can be made to collide.
	seed key
	// block is what is left of the last one. Blocks grow with the number of entries that have been cut.
	block []entry
	cut   int
	// large counts the entries of the tables that are not cut from a block.
	large int
	// spare holds cleared tables of each order.
	spare [smallOrder + 1][][]entry
}

func newBagAllocator() *bagAllocator {
	return &bagAllocator{seed: key{Low: rand.Uint64(), High: rand.Uint64()}}
}

func (a *bagAllocator) hash(k key) uint64 {
	if isLong(k) {
		return k.Low
	}
	// A second round breaks up the runs that one makes of consecutive numbers.
	high, low := bits.Mul64(k.Low^a.seed.Low, k.High^a.seed.High)
	high, low = bits.Mul64(high^low, 0x9e3779b97f4a7c15)
	return high ^ low
}

// take returns 1<<order vacant entries.
func (a *bagAllocator) take(order int) []entry {
	length := 1 << order
	if order > smallOrder {
		a.large += length
		return touched[entry](length)
	}
	if spare := a.spare[order]; len(spare) > 0 {
		a.spare[order] = spare[:len(spare)-1]
		return spare[len(spare)-1]
	}
	if len(a.block) < length {
		a.block = touched[entry](min(a.cut/4+length, blockEntries))
	}
	table := a.block[:length:length]
	a.block, a.cut = a.block[length:], a.cut+length
	return table
}

// touched returns zeros that have been written. A hash table reads before it writes, and a fresh page
// that is read first faults twice, the second time with an interrupt for every other core.
func touched[T any](length int) []T {
	values := make([]T, length)
	clear(values)
	return values
}

// giveBack takes a table that no bag has any more.
func (a *bagAllocator) giveBack(table []entry) {
	if order := bits.TrailingZeros(uint(len(table))); order <= smallOrder {
		clear(table)
		a.spare[order] = append(a.spare[order], table)
	} else {
		a.large -= len(table)
	}
}
