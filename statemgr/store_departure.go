package statemgr

import (
	"iter"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Departure is state that has left its store, and is yet to be handed over.
// It may be larger than memory. The zero Departure is empty.
type Departure struct{ shards []*shard }

// Leave moves some shards, and perhaps their neighbours, out of the store. It copies nothing.
func (s *Store) Leave(shards Range, d *Departure, arena *record.Arena) {
	within := s.within(shards, arena)
	d.shards = slices.AppendSeq(d.shards, all(within))
	if clear(within); shards == AllShards() {
		s.shards = nil
	}
}

// Done reports whether nothing is left.
func (d *Departure) Done() bool { return len(d.shards) == 0 }

// Portion yields as much as the budget lets lie in mailboxes, and frees it. A key may come in several partials.
func (d *Departure) Portion(arena *record.Arena) iter.Seq[*record.Batch] {
	bytes := math.MaxInt
	if !d.Done() && d.shards[0].tenant != nil {
		bytes = d.shards[0].tenant.account.Portion()
	}
	return func(yield func(*record.Batch) bool) {
		// What cannot be read has ended the job, and whoever waits for the rest must not wait for ever.
		if d.drain(bytes, arena, yield); !d.Done() && !d.shards[0].tenant.intact() {
			d.clear()
		}
	}
}

func (d *Departure) clear() {
	for _, shard := range d.shards {
		shard.clear()
	}
	d.shards = nil
}

func (d *Departure) drain(bytes int, arena *record.Arena, yield func(*record.Batch) bool) {
	enough := func() bool { return bytes <= 0 }
	counted := func(partials *record.Batch) bool {
		bytes -= partials.Size()
		return yield(partials)
	}
	for !d.Done() && !enough() && d.shards[0].drain(arena, counted, enough) {
		d.shards[0], d.shards = nil, d.shards[1:]
	}
}

// Drain yields all that some shards, and perhaps their neighbours, held when the loop began, freeing it
// as it goes. A key that was spilled may come in several partials. The loop may merge partials back in, and those stay.
func (s *Store) Drain(shards Range, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		var leaving Departure
		s.Leave(shards, &leaving, arena)
		leaving.drain(math.MaxInt, arena, yield)
		leaving.clear()
	}
}
