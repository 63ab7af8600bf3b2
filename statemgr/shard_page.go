package statemgr

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A key's print is 32 bits of its hash. Spilled rows are ordered, found and fetched by it,
// so keys that share one travel together.
const printBytes, dueBytes = 4, 8

// span is the prints in [low, high].
type span struct{ low, high uint32 }

func allPrints() span { return span{high: math.MaxUint32} }

// slicesOf cuts all prints into so many spans.
func slicesOf(count int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := range uint64(count) {
			if !yield(span{uint32(i << 32 / uint64(count)), uint32((i+1)<<32/uint64(count) - 1)}) {
				return
			}
		}
	}
}

func (s span) meets(other span) bool { return s.low <= other.high && other.low <= s.high }

// choice is the rows of a span that are wanted: all, or those with some prints, which are in order.
type choice struct {
	span
	all    bool
	prints []uint32
}

// within returns the part of the choice that lies in a span, and whether there is any.
func (c choice) within(s span) (choice, bool) {
	if !c.meets(s) || c.all {
		return c, c.meets(s)
	}
	from, _ := slices.BinarySearch(c.prints, s.low)
	c.prints = c.prints[from:]
	c.prints = c.prints[:sort.Search(len(c.prints), func(i int) bool { return c.prints[i] > s.high })]
	return c, len(c.prints) > 0
}

// page is a batch of partials on disk, in the order of their prints. Its value is each row's
// print, then when each row's key is due unless that is the same for all, and then the batch.
// The value never changes. A row that is fetched is only marked as gone.
type page struct {
	stored
	span
	rows, live uint32
	// earliest is when the first of the live rows is due, and varied says that the rows differ in that.
	earliest int64
	varied   bool
	// gone has a bit for each row, or is nil.
	gone []uint64
}

// newPage appends the value of a page to data. keys gives, for each row, its place in prints and its key in from.
func newPage(data []byte, partials *record.Batch, keys, prints []uint32, from table) (page, []byte) {
	p := page{
		span: span{prints[keys[0]], prints[keys[len(keys)-1]]}, rows: uint32(len(keys)), live: uint32(len(keys)),
		earliest: from.dueOf(keys[0]),
	}
	for _, key := range keys {
		data = binary.LittleEndian.AppendUint32(data, prints[key])
	}
	head := len(data)
	for _, key := range keys {
		due := from.dueOf(key)
		p.varied, p.earliest = p.varied || due != p.earliest, min(p.earliest, due)
		data = binary.LittleEndian.AppendUint64(data, uint64(due))
	}
	if !p.varied {
		data = data[:head]
	}
	return p, partials.Encode(data)
}

func (p *page) has(row uint32) bool { return p.gone == nil || p.gone[row/64]&(1<<(row%64)) == 0 }

func printAt(value []byte, row uint32) uint32 {
	return binary.LittleEndian.Uint32(value[printBytes*row:])
}

func (p *page) dueAt(value []byte, row uint32) int64 {
	if !p.varied {
		return p.earliest
	}
	return int64(binary.LittleEndian.Uint64(value[printBytes*p.rows+dueBytes*row:]))
}

// batch returns the part of the value that is the encoded batch.
func (p *page) batch(value []byte) []byte {
	if p.varied {
		return value[(printBytes+dueBytes)*p.rows:]
	}
	return value[printBytes*p.rows:]
}

// find returns the live rows that are chosen.
func (p *page) find(value []byte, chosen choice, arena *record.Arena) []uint32 {
	rows, wanted := arena.Indexes(int(p.live))[:0], chosen.prints
	for row := range p.rows {
		at := printAt(value, row)
		for len(wanted) > 0 && wanted[0] < at {
			wanted = wanted[1:]
		}
		if !chosen.all && len(wanted) == 0 || at > chosen.high {
			break
		}
		if (chosen.all && at >= chosen.low || !chosen.all && at == wanted[0]) && p.has(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// decode returns some rows, which are in order.
func (p *page) decode(value []byte, rows []uint32, arena *record.Arena) (record.Batch, error) {
	partials, _, err := record.Decode(p.batch(value), arena)
	if err != nil || len(rows) == partials.Rows {
		return partials, err
	}
	return partials.Take(rows, arena), nil
}

// strike marks live rows as gone.
func (p *page) strike(value []byte, rows []uint32) {
	if p.live -= uint32(len(rows)); p.live == 0 {
		return
	}
	if p.gone == nil {
		p.gone = make([]uint64, (p.rows+63)/64)
	}
	for _, row := range rows {
		p.gone[row/64] |= 1 << (row % 64)
	}
	if p.varied && p.earliest != End {
		p.earliest = End
		for row := range p.rows {
			if p.has(row) {
				p.earliest = min(p.earliest, p.dueAt(value, row))
			}
		}
	}
}

// appendDue appends the prints, within a span, of the rows that are due before a frontier. So that
// keys which fall due one by one do not cost a read each, those that are soon to follow come too.
func (p *page) appendDue(prints []uint32, value []byte, within span, frontier int64) []uint32 {
	const readsAPage = 8
	latest := p.earliest
	for row := range p.rows {
		if due := p.dueAt(value, row); due != End && p.has(row) {
			latest = max(latest, due)
		}
	}
	if p.earliest != record.NoTime {
		frontier = max(frontier, p.earliest+(latest/readsAPage-p.earliest/readsAPage))
	}
	for row := range p.rows {
		if at := printAt(value, row); p.dueAt(value, row) < frontier && p.has(row) && within.meets(span{at, at}) {
			prints = append(prints, at)
		}
	}
	return prints
}
