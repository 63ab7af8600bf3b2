package record

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// chunkWidth is how finely the ticket of one chunk can be divided.
const chunkWidth = 1 << 40

// Ticket is a stretch of a lane's sequence. The tickets of a lane tile it from
// zero without gaps, however batches are cut, so whoever needs the source's
// order can restore it after any number of parallel stages. Positions wrap around.
// A ticket of no width, as an aggregate's rows have, has no place in any order.
type Ticket struct {
	// Lane tells apart the paths by which one source reaches a step.
	Lane         uint64
	Start, Width uint64
}

// ChunkTicket returns the ticket of a source's n-th chunk, counted from 0.
func ChunkTicket(lane, n uint64) Ticket {
	return Ticket{Lane: lane, Start: n * chunkWidth, Width: chunkWidth}
}

// Fork returns the same place in a lane of its own, for one of several paths that meet.
func (t Ticket) Fork(path uint64) Ticket {
	var pair [16]byte
	binary.LittleEndian.PutUint64(pair[:], t.Lane)
	binary.LittleEndian.PutUint64(pair[8:], path)
	t.Lane = xxh3.Hash(pair[:])
	return t
}

// End returns the start of the next ticket.
func (t Ticket) End() uint64 { return t.Start + t.Width }

// Part returns the share of the rows in [from, to), out of so many rows.
func (t Ticket) Part(from, to, rows int) Ticket {
	if rows == 0 {
		return t
	}
	offset := func(row int) uint64 {
		high, low := bits.Mul64(t.Width, uint64(row))
		quotient, _ := bits.Div64(high, low, uint64(rows))
		return quotient
	}
	return Ticket{Lane: t.Lane, Start: t.Start + offset(from), Width: offset(to) - offset(from)}
}
