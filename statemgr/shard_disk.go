package statemgr

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// pageWeight is about how much memory the rows of a page took. They take half as much on disk.
const pageWeight = 64 << 10

// cold is the part of a shard that is on disk. Partials merge in any order, so a table is
// written as a run without a look at the earlier ones, and a key may have rows in several.
type cold struct {
	runs []*pageRun
	// rows counts those that are live, and earliest is when the first of them is due, if there are any.
	rows     int
	earliest int64
}

// pageRun is pages in the order of their prints.
type pageRun struct {
	pages []page
	// level is how often its rows have been merged with those of other runs.
	level int
	// bytes, keys and rows are those of the tables that it was written from, and live counts the rows that are left.
	bytes, keys, rows, live int
}

// write appends a table to the run, all of whose prints must be lower.
func (r *pageRun) write(from table, tenant *Tenant, arena *record.Arena) {
	if from == nil || from.Len() == 0 {
		return
	}
	defer arena.Release(arena.Mark())
	keys := countFrom(0, arena.Indexes(from.keys().grouper.size()))
	prints, bytes := from.keys().prints(keys, arena), from.bytes()
	r.bytes, r.keys, r.rows = r.bytes+bytes, r.keys+len(keys), r.rows+from.Len()
	for some := range slices.Chunk(orderOf(prints, arena), min(1+len(keys)*pageWeight/bytes, exportRows)) {
		from.exportKeys(some, arena, func(keys []uint32, partials *record.Batch) (ok bool) {
			p, value := newPage(tenant.buffer[:0], partials, keys, prints, from)
			tenant.buffer = value
			if p.stored, ok = tenant.put(value); ok {
				r.pages = append(r.pages, p)
			}
			return ok
		})
	}
}

// orderOf returns the positions of prints in ascending order. It takes linear time, since they are evenly spread.
func orderOf(prints []uint32, arena *record.Arena) []uint32 {
	order, next := arena.Indexes(len(prints)), arena.Indexes(len(prints)+1)
	bucket := func(at uint32) uint64 { return uint64(at) * uint64(len(prints)) >> 32 }
	low, high := slices.Min(prints), slices.Max(prints)
	stretch := uint32(min(1<<32/(uint64(high-low)+1), 1<<31))
	clear(next)
	for _, at := range prints {
		next[bucket((at-low)*stretch)+1]++
	}
	for i := range prints {
		next[i+1] += next[i]
	}
	for position, at := range prints {
		place := &next[bucket((at-low)*stretch)]
		order[*place] = uint32(position)
		*place++
	}
	for i := 1; i < len(order); i++ {
		for j := i; j > 0 && prints[order[j]] < prints[order[j-1]]; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	return order
}

func (c *cold) add(r *pageRun) {
	c.runs = append(c.runs, r)
	c.recount()
}

// recount drops the pages and the runs that have no live rows.
func (c *cold) recount() {
	c.rows, c.earliest = 0, End
	c.runs = slices.DeleteFunc(c.runs, func(r *pageRun) bool {
		r.live = 0
		r.pages = slices.DeleteFunc(r.pages, func(p page) bool {
			if p.live == 0 {
				p.file.release()
			} else {
				r.live, c.earliest = r.live+int(p.live), min(c.earliest, p.earliest)
			}
			return p.live == 0
		})
		c.rows += r.live
		return r.live == 0
	})
}

func (c *cold) clear() {
	for p := range c.pages {
		p.file.release()
	}
	*c = cold{}
}

func (c *cold) pages(yield func(*page) bool) {
	for _, r := range c.runs {
		for i := range r.pages {
			if !yield(&r.pages[i]) {
				return
			}
		}
	}
}

// weight estimates the memory of the rows that are due before a frontier, and of so many other keys.
func (c *cold) weight(frontier int64, keys int) (bytes int) {
	for _, r := range c.runs {
		rows := keys * r.rows / r.keys
		for i := range r.pages {
			if p := &r.pages[i]; isDue(p.earliest, frontier) {
				rows += int(p.live)
			}
		}
		bytes += min(rows, r.live) * (r.bytes / r.rows)
	}
	return bytes
}

func (c *cold) pageCount() (pages int) {
	for _, r := range c.runs {
		pages += len(r.pages)
	}
	return pages
}

// appendDue appends the prints, within a span, of the keys that are due before a frontier or soon after.
func (c *cold) appendDue(prints []uint32, within span, frontier int64, tenant *Tenant, arena *record.Arena) []uint32 {
	if c.earliest >= frontier {
		return prints
	}
	mark := arena.Mark()
	for p := range c.pages {
		if p.earliest < frontier && p.meets(within) {
			if value, ok := tenant.get(p.stored, arena); ok {
				prints = p.appendDue(prints, value, within, frontier)
			}
			arena.Release(mark)
		}
	}
	return prints
}

// take yields the chosen rows, with when each is due, and leaves them on disk no more. It reports whether it came to the end.
func (c *cold) take(chosen choice, tenant *Tenant, arena *record.Arena, yield func(*record.Batch, []int64) bool) bool {
	defer c.recount()
	mark := arena.Mark()
	defer arena.Release(mark)
	for p := range c.pages {
		some, touched := chosen.within(p.span)
		if !touched {
			continue
		}
		arena.Release(mark)
		began := time.Now()
		value, ok := tenant.get(p.stored, arena)
		if !ok {
			return false
		}
		rows := p.find(value, some, arena)
		if len(rows) == 0 {
			tenant.sifted += time.Since(began)
			continue
		}
		partials, err := p.decode(value, rows, arena)
		dues := arena.Ints(len(rows))
		for i, row := range rows {
			dues[i] = p.dueAt(value, row)
		}
		if p.strike(value, rows); !chosen.all && p.live > 0 {
			tenant.sifted += time.Since(began)
		}
		if !tenant.account.check(err) || !yield(&partials, dues) {
			return false
		}
	}
	return true
}

// crowd takes out and returns runs that are worth merging, if there are any: so many of one level, or those that are mostly gone.
func (c *cold) crowd(fanIn int) (crowd cold, level int) {
	const sparse = 4
	var counts [64]int
	belongs := func(r *pageRun) bool { return sparse*r.live < r.rows && len(r.pages) > 1 }
	for _, r := range c.runs {
		if counts[r.level]++; counts[r.level] == fanIn {
			level, belongs = r.level+1, func(other *pageRun) bool { return other.level == r.level }
			break
		}
	}
	c.runs = slices.DeleteFunc(c.runs, func(r *pageRun) bool {
		if belongs(r) {
			crowd.runs = append(crowd.runs, r)
		}
		return belongs(r)
	})
	return crowd, level
}
