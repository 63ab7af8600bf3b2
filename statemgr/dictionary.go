package statemgr

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"runtime"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// key is a short string, a number, or a number and the id of another key. Its
// last byte is a short string's length or one of the tags.
type key = simd.Packed

const (
	tagShift = 56
	// tagUnresolved is how simd.Pack leaves a long string. It is never stored.
	tagUnresolved = simd.Long << tagShift
	// tagLong keys hold a long string's hash, and its offset in dictionary.long.
	tagLong = (simd.Long + 1) << tagShift
	tagNull = (simd.Long + 2) << tagShift
	// tagVacant is the key that empty slots point to.
	tagVacant = (simd.Long + 3) << tagShift
	tagMask   = 0xff << tagShift

	// Up to roomySlots the table is kept nearly empty, since a collision costs a
	// mispredicted branch. Beyond that, memory matters more.
	roomySlots = 1 << 18
	firstSlots = 16
	// lookUpRows is as many lookups as have their memory in the first-level cache together.
	lookUpRows = 256
)

// dictionary numbers keys from 0 in the order in which they first appear.
// Frequent keys come early, so they share cache lines and get their home slots.
type dictionary struct {
	simd.Table
	// long holds each long string after its length.
	long []byte
	// longest is the length of the longest of them.
	longest int
	// compact gives up speed for memory at every size.
	compact bool
}

func newDictionary(compact bool) *dictionary {
	// The seed is random, so that no input can be made to collide.
	seed := key{Low: rand.Uint64(), High: rand.Uint64()}
	table := simd.Table{Slots: make([]uint32, firstSlots), Keys: []key{{High: tagVacant}}, Seed: seed}
	return &dictionary{Table: table, compact: compact}
}

func (d *dictionary) size() int { return len(d.Keys) - 1 }

func (d *dictionary) key(id uint32) key { return d.Keys[id+1] }

func (d *dictionary) reset() {
	clear(d.Slots)
	d.Keys, d.long, d.longest = d.Keys[:1], d.long[:0], 0
}

// identify sets the id of each key, adding those that are new. strings is the
// column that the keys were packed from, if any.
func (d *dictionary) identify(keys []key, strings *record.Column, ids []uint32) {
	var missed [lookUpRows]uint32
	for from := 0; from < len(keys); from += lookUpRows {
		to := min(from+lookUpRows, len(keys))
		long := missed[:0]
		for _, miss := range d.LookUp(keys[from:to], ids[from:to], missed[:]) {
			if row := from + int(miss); keys[row].High == tagUnresolved || len(long) > 0 {
				long = append(long, uint32(row))
			} else {
				ids[row] = d.identifyShort(keys[row])
			}
		}
		if len(long) > 0 {
			d.identifyMixed(long, keys, strings, ids)
		}
	}
}

// identifyMixed is identify for some rows, of which any may be long. It loads their
// home entries first: no load waits for another, so their cache misses overlap.
func (d *dictionary) identifyMixed(rows []uint32, keys []key, strings *record.Column, ids []uint32) {
	var (
		hashes [lookUpRows]uint64
		sum    uint64
	)
	for i, row := range rows {
		if keys[row].High == tagUnresolved {
			hashes[i] = d.hashLong(strings.Bytes(int(row)))
		}
	}
	mask := uint64(len(d.Slots) - 1)
	for _, hash := range hashes[:len(rows)] {
		sum += d.Keys[d.Slots[hash&mask]].Low + d.Keys[d.Slots[(hash+1)&mask]].Low
	}
	runtime.KeepAlive(sum)
	for i, row := range rows {
		if keys[row].High == tagUnresolved {
			ids[row] = d.identifyLong(strings.Bytes(int(row)), hashes[i])
		} else {
			ids[row] = d.identifyShort(keys[row])
		}
	}
}

func (d *dictionary) identifyShort(k key) uint32 {
	slot := d.seekShort(k)
	if d.Slots[slot] == 0 {
		return d.add(k, slot)
	}
	return d.Slots[slot] - 1
}

// seekShort returns the slot of a key, or the empty one where it belongs.
func (d *dictionary) seekShort(k key) uint64 {
	for slot := d.Hash(k); ; slot++ {
		slot &= uint64(len(d.Slots) - 1)
		if position := d.Slots[slot]; position == 0 || d.Keys[position] == k {
			return slot
		}
	}
}

func (d *dictionary) hashLong(value []byte) uint64 { return xxh3.HashSeed(value, d.Seed.Low) }

func (d *dictionary) identifyLong(value []byte, hash uint64) uint32 {
	slot := d.seekLong(value, hash)
	if d.Slots[slot] != 0 {
		return d.Slots[slot] - 1
	}
	if !d.compact {
		d.long = roomFor(d.long, lengthBytes+len(value))
	}
	k := key{Low: hash, High: tagLong | uint64(len(d.long))}
	d.long, d.longest = appendLong(d.long, value), max(d.longest, len(value))
	return d.add(k, slot)
}

func (d *dictionary) seekLong(value []byte, hash uint64) uint64 {
	for slot := hash; ; slot++ {
		slot &= uint64(len(d.Slots) - 1)
		position := d.Slots[slot]
		if k := d.Keys[position]; position == 0 || k.Low == hash && isLong(k) && bytes.Equal(d.longString(k), value) {
			return slot
		}
	}
}

func (d *dictionary) longString(k key) []byte { return longString(d.long, k) }

// lengthBytes come before each long string.
const lengthBytes = 4

func appendLong(long, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(long, uint32(len(value))), value...)
}

func longString(long []byte, k key) []byte {
	stored := long[k.High&^tagMask:]
	return stored[lengthBytes : lengthBytes+binary.LittleEndian.Uint32(stored)]
}

func (d *dictionary) add(k key, slot uint64) uint32 {
	if d.Slots[slot] = uint32(len(d.Keys)); !d.compact {
		d.Keys = roomFor(d.Keys, 1)
	}
	d.Keys = append(d.Keys, k)
	if slots := len(d.Slots); 3*len(d.Keys) > 2*slots || !d.compact && slots < roomySlots && 8*len(d.Keys) > slots {
		d.grow()
	}
	return uint32(d.size() - 1)
}

func (d *dictionary) grow() {
	d.Slots = touched[uint32](2 * len(d.Slots))
	mask := uint64(len(d.Slots) - 1)
	for id, k := range d.Keys[1:] {
		slot := k.Low
		if k.High&tagMask != tagLong {
			slot = d.Hash(k)
		}
		for d.Slots[slot&mask] != 0 {
			slot++
		}
		d.Slots[slot&mask] = uint32(id + 1)
	}
}

// strings returns the column of the strings with the given ids.
func (d *dictionary) strings(kind record.Type, ids []uint32, arena *record.Arena) record.Column {
	size := simd.Long * len(ids)
	if len(d.long) > 0 {
		for _, id := range ids {
			if k := d.key(id); k.High&tagMask == tagLong {
				size += len(d.longString(k))
			}
		}
	}
	column := record.NewColumn(kind, len(ids), arena)
	column.Text = arena.Text(size)
	end := 0
	for row, id := range ids {
		k, length := d.key(id), 0
		switch k.High & tagMask {
		case tagNull:
			setNull(&column, row, len(ids), arena)
		case tagLong:
			length = copy(column.Text[end:], d.longString(k))
		default:
			binary.LittleEndian.PutUint64(column.Text[end:], k.Low)
			binary.LittleEndian.PutUint64(column.Text[end+8:], k.High)
			length = int(k.High >> tagShift)
		}
		column.Spans[row] = record.Span{Start: uint32(end), End: uint32(end + length)}
		end += length + 1
	}
	column.Text = column.Text[:max(end-1, 0)]
	return column
}

func setNull(column *record.Column, row, rows int, arena *record.Arena) {
	if column.Nulls == nil {
		column.Nulls = arena.Bools(rows)
		clear(column.Nulls)
	}
	column.Nulls[row] = true
}
