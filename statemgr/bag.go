package statemgr

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/simd"
)

// bag counts how often each value has come. It is a table with linear probing, and the zero bag is empty.
type bag struct {
	// entries has a length that is a power of two, or 0.
	entries []entry
	// size is the number of different values.
	size int
	// rounded is set once a quantile has more than it keeps exactly.
	rounded bool
	// Once floor is set, only the contenders can be among the most frequent: all others have come floor times at most.
	floor int64
	// rare is nil in most bags, which keeps them small.
	rare *bagExtras
}

type bagExtras struct {
	// long holds the strings that do not fit a key, each after its length. dead counts the bytes of those that have left.
	long       []byte
	dead       int
	contenders []key
}

// entry is vacant if its count is 0. Its key is as in a dictionary, or a number in Low.
type entry struct {
	key
	count int64
}

func isLong(k key) bool { return k.High&tagMask == tagLong }

func (b *bag) extras() *bagExtras {
	if b.rare == nil {
		b.rare = &bagExtras{}
	}
	return b.rare
}

// long returns the string of a key that is too long to hold it, and nil for any other.
func (b *bag) long(k key) []byte {
	if !isLong(k) {
		return nil
	}
	return longString(b.rare.long, k)
}

// text returns the string of a key, which may lie in the key itself.
func (b *bag) text(k *key) []byte {
	if isLong(*k) {
		return longString(b.rare.long, *k)
	}
	return (*[simd.Long]byte)(unsafe.Pointer(k))[:k.High>>tagShift]
}

func (b *bag) textBytes() int {
	if b.rare == nil {
		return 0
	}
	return len(b.rare.long)
}

// find returns the position of a value, or the vacant one where it belongs. long is nil unless the key is.
func (b *bag) find(k key, hash uint64, long []byte) uint64 {
	if long == nil {
		return b.findShort(k, hash)
	}
	mask := uint64(len(b.entries) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		if e := &b.entries[at]; e.count == 0 || e.Low == k.Low && bytes.Equal(b.long(e.key), long) {
			return at
		}
	}
}

// findShort has one branch for each step, which mostly ends the search whether the value is new or not.
func (b *bag) findShort(k key, hash uint64) uint64 {
	mask := uint64(len(b.entries) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		if e := &b.entries[at]; min(uint64(e.count), e.Low^k.Low|(e.High^k.High)) == 0 {
			return at
		}
	}
}

// add counts a value so many times more.
func (b *bag) add(a *bagAllocator, k key, hash uint64, long []byte, times int64) {
	if 4*b.size >= 3*len(b.entries) {
		b.rehash(a, b.size+1)
	}
	var e *entry
	if long == nil {
		e = &b.entries[b.findShort(k, hash)]
		e.key = k
	} else if e = &b.entries[b.find(k, hash, long)]; e.count == 0 {
		e.key = key{Low: k.Low, High: tagLong | uint64(b.textBytes())}
		b.extras().long = appendLong(b.extras().long, long)
	}
	if b.floor > 0 && e.count <= b.floor && e.count+times >= b.floor {
		b.rare.contenders = append(b.rare.contenders, e.key)
	}
	b.size += oneUnless(e.count != 0)
	e.count += times
}

// rehash moves the entries to the smallest table that has room for so many.
func (b *bag) rehash(a *bagAllocator, size int) {
	old, order := b.entries, bits.Len(uint(size+size/3))
	// A group with a few values is likely to get a few more, and would spend most of its time growing.
	if order == 2 || order == 4 {
		order++
	}
	b.entries = a.take(order)
	mask := uint64(len(b.entries) - 1)
	for _, e := range old {
		if e.count > 0 {
			at := a.hash(e.key)
			for b.entries[at&mask].count > 0 {
				at++
			}
			b.entries[at&mask] = e
		}
	}
	a.giveBack(old)
}

// remove undoes add.
func (b *bag) remove(a *bagAllocator, k key, long []byte, times int64) {
	hole := b.find(k, a.hash(k), long)
	if b.entries[hole].count -= times; b.entries[hole].count > 0 {
		return
	}
	if b.size--; long != nil {
		b.rare.dead += lengthBytes + len(long)
	}
	// Each later entry of the run moves into the hole, unless that lies before its home.
	mask := uint64(len(b.entries) - 1)
	for at := (hole + 1) & mask; b.entries[at].count > 0; at = (at + 1) & mask {
		if (at-a.hash(b.entries[at].key))&mask >= (at-hole)&mask {
			b.entries[hole], b.entries[at], hole = b.entries[at], entry{}, at
		}
	}
}

// pour adds all that another bag holds, with only the bits of keep in each number.
func (b *bag) pour(a *bagAllocator, from *bag, keep uint64) {
	// Values that come in the order of their hashes would pile up in a table that has yet to grow.
	if size := b.size + from.size; 4*size > 3*len(b.entries) {
		b.rehash(a, size)
	}
	for _, e := range from.entries {
		if e.count > 0 {
			e.Low &= keep
			b.add(a, e.key, a.hash(e.key), from.long(e.key), e.count)
		}
	}
}

// withdraw undoes pour, and frees the memory that is no longer needed.
func (b *bag) withdraw(a *bagAllocator, from *bag, keep uint64) {
	for _, e := range from.entries {
		if e.count > 0 {
			e.Low &= keep
			b.remove(a, e.key, from.long(e.key), e.count)
		}
	}
	if 16*b.size < len(b.entries) || b.rare != nil && b.rare.dead > len(b.rare.long)/2+len(b.entries) {
		b.rebuild(a, allBits)
	}
}

func (b *bag) rebuild(a *bagAllocator, keep uint64) {
	old := *b
	*b = bag{}
	b.pour(a, &old, keep)
	old.empty(a)
}

func (b *bag) empty(a *bagAllocator) {
	a.giveBack(b.entries)
	*b = bag{}
}
