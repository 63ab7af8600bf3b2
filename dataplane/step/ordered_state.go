package step

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// keyState is what an ordered step has for a key. It is stored as its version,
// the step's stamp, the time of its last record if that is odd, and its bytes.
type keyState struct {
	// bytes is empty once the key is forgotten, which only a journal has to be told.
	bytes []byte
	// version is the frontier of the turn that wrote it. A restore brings back earlier ones too.
	version int64
	// expiry is when the TTL runs out, and at what the frontier has to pass for that or a timer to be due.
	expiry, at int64
}

// stampOf tells apart the durations under which a state may have been placed. It is odd if there is a TTL.
func stampOf(ordering *pipeline.Ordering) int {
	const bits = 27 // With the last, these make a number of four bytes.
	stamp := int(xxh3.HashString(ordering.Durations())>>(64-bits)) << 1
	if ordering.TTL > 0 {
		stamp++
	}
	return stamp
}

// Retime is for state that a task takes over. Keys whose timers were set before an edit of the durations become due at once.
func (k *Keyed) Retime(partials *record.Batch) *record.Batch {
	if k.ordered == nil || k.ordered.ByInput {
		return partials
	}
	retimed, states := partials, &partials.Columns[len(partials.Columns)-1]
	for row := range states.Spans {
		stored := packed(states.Bytes(row))
		if stored.word(); stored.number() == k.ordered.stamp {
			continue
		}
		if retimed == partials {
			retimed = new(*partials)
			retimed.Columns = slices.Clone(partials.Columns)
			retimed.Columns[k.Form.Routed].Ints = slices.Clone(partials.Columns[k.Form.Routed].Ints)
		}
		retimed.Columns[k.Form.Routed].Ints[row] = record.NoTime
	}
	return retimed
}

// placeOf returns the at of a state.
func (o *ordered) placeOf(wake, expiry int64) int64 {
	if o.TTL > 0 {
		wake = min(wake, expiry)
	}
	if o.ByInput || wake == Never {
		return statemgr.End
	}
	return Shift(wake, -1)
}

func (o *ordered) pack(to *packed, state *keyState) {
	to.addWord(state.version)
	if to.addNumber(o.stamp); o.TTL > 0 {
		to.addWord(Shift(state.expiry, -o.TTL))
	}
	*to = append(*to, state.bytes...)
}

// statesOf returns the partials of some keys, given the place of each one's state, and where that is packed in text.
func (o *ordered) statesOf(
	keys []record.Column, places []int64, spans []record.Span, text packed, arena *record.Arena,
) record.Batch {
	states := arena.Columns(1)
	states[0] = record.Column{Type: record.String, Spans: spans, Text: append(arena.Text(len(text))[:0], text...)}
	return record.Batch{Rows: len(places), Columns: o.form.LiftRecords(standing, o.keysAt(keys, places, arena), states, arena)}
}

// latest returns a key's state, and drops those that it has replaced.
func (r *round) latest(key uint32) keyState {
	state, entries := keyState{version: record.NoTime}, r.series.Entries(key, standing)
	var chosen statemgr.Entry
	for _, entry := range entries {
		stored := packed(r.series.Bytes(standing, 0, entry.Slot))
		if version := stored.word(); version > state.version {
			// A key that has had no TTL so far counts as heard at the edit that gave it one.
			last := max(r.turn.From, version)
			if stored.number()%2 == 1 {
				last = stored.word()
			}
			state, chosen = keyState{stored, version, Shift(last, r.TTL), entry.At}, entry
		}
	}
	replaced := len(entries)
	if len(state.bytes) > 0 {
		replaced--
		entries[replaced] = chosen
	}
	r.series.Drop(key, standing, replaced)
	return state
}

// changes gathers the states that a turn has written.
type changes struct {
	keys   []uint32
	places []int64
	spans  []record.Span
	text   packed
	// homeless lists those that the series has yet to get.
	homeless []uint32
}

// add replaces a key's state. One of the same length, as most are, takes the place of the old and leaves no garbage.
func (c *changes) add(r *round, key uint32, state *keyState) {
	start, place := len(c.text), record.NoTime
	if r.pack(&c.text, state); len(state.bytes) > 0 {
		place = state.at
	}
	old, stored := r.series.Entries(key, standing), c.text[start:]
	if len(old) == 1 && len(r.series.Bytes(standing, 0, old[0].Slot)) == len(stored) {
		copy(r.series.Bytes(standing, 0, old[0].Slot), stored)
		r.series.Move(key, standing, place)
	} else if r.series.Drop(key, standing, len(old)); len(state.bytes) > 0 {
		c.homeless = append(c.homeless, uint32(len(c.keys)))
	}
	c.keys, c.places = append(c.keys, key), append(c.places, place)
	c.spans = append(c.spans, record.Span{Start: uint32(start), End: uint32(len(c.text))})
}

// store puts the states in the series and the journal.
func (c *changes) store(r *round) {
	defer func() { *c = changes{c.keys[:0], c.places[:0], c.spans[:0], c.text[:0], c.homeless[:0]} }()
	if len(c.keys) == 0 || r.turn.Journal == nil && len(c.homeless) == 0 {
		return
	}
	arena := r.turn.Task.Arena()
	partials := r.statesOf(r.series.Keys(c.keys, arena), c.places, c.spans, c.text, arena)
	if r.turn.Journal != nil {
		r.turn.Journal(&partials)
	}
	if len(c.homeless) > 0 {
		partials = partials.Take(c.homeless, arena)
		r.series.Merge(&partials, arena)
	}
}
