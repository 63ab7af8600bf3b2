package simd

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

//go:generate go run -C generate ./table -out ../table_amd64.s -stubs ../table_amd64.go -pkg simd

// Long is the length from which a string does not fit a Packed.
const Long = 16

// Packed is a short string as two little-endian words: its bytes, then zeros,
// and its length in the last byte. A long string leaves only Long in the last byte.
type Packed struct{ Low, High uint64 }

func words(packed []Packed) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(packed))), 2*len(packed))
}

// Pack packs the strings that spans cut out of text, one for each element of packed.
func Pack(packed []Packed, text []byte, spans []record.Span) {
	text, spans = text[:len(text)+Long], spans[:len(packed)]
	if accelerated() && len(packed) > 0 {
		packAVX2(words(packed), text, bounds(spans), len(packed))
	} else {
		packPortable(packed, text, spans)
	}
}

func packPortable(packed []Packed, text []byte, spans []record.Span) {
	for i, span := range spans {
		length := uint64(min(span.Len(), Long))
		kept, value := length%Long, text[span.Start:span.Start+Long]
		packed[i] = Packed{
			Low:  binary.LittleEndian.Uint64(value) & (1<<(8*kept) - 1),
			High: binary.LittleEndian.Uint64(value[8:])&(1<<(8*(max(kept, 8)-8))-1) | length<<56,
		}
	}
}

// Table is the layout of a hash table that LookUp can search. Its owner adds keys and resolves collisions.
type Table struct {
	// Slots holds positions in Keys, and 0 where it is empty. Its length is a power of two.
	Slots []uint32
	// Keys[id+1] is the key with that id. Keys[0] equals no key, which saves a test for empty slots.
	Keys []Packed
	Seed Packed
}

// Hash returns a number whose low bits are a key's home slot.
func (t *Table) Hash(key Packed) uint64 {
	high, low := bits.Mul64(key.Low^t.Seed.Low, key.High^t.Seed.High)
	return high ^ low
}

// LookUp sets the id of each wanted key that is in its home slot, and returns the
// positions of the others in missed. It never branches on a key, so the cache misses of many keys overlap.
func (t *Table) LookUp(wanted []Packed, ids, missed []uint32) []uint32 {
	ids, missed = ids[:len(wanted)], missed[:len(wanted)]
	if accelerated() && len(wanted) > 0 {
		return missed[:lookUpAVX2(words(wanted), words(t.Keys), t.Slots, ids, missed, t.Seed.Low, t.Seed.High)]
	}
	return t.lookUpPortable(wanted, ids, missed)
}

func (t *Table) lookUpPortable(wanted []Packed, ids, missed []uint32) []uint32 {
	for row, key := range wanted {
		ids[row] = uint32(t.Hash(key) & uint64(len(t.Slots)-1))
	}
	for row, slot := range ids {
		ids[row] = t.Slots[slot] - 1
	}
	missed = missed[:0]
	for row, id := range ids {
		if t.Keys[id+1] != wanted[row] {
			missed = append(missed, uint32(row))
		}
	}
	return missed
}
