package step

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// round is one turn of an ordered step.
type round struct {
	*ordered
	turn Turn
	// Records before frontier are due, and timers up to and at now.
	frontier, now int64

	series *statemgr.Series
	visit  Visit
	// keys has that of each run of the visit, and slots its records.
	keys, slots []uint32
	// visited are the keys of the visit, each with the last of its runs.
	visited []visitedKey
	changed changes
}

// visitedKey is a key while it is attended to.
type visitedKey struct {
	key uint32
	// due are the records that it has yet to take.
	due []statemgr.Entry
	// held is what the store has, and next what is to replace that.
	held, next keyState
	run        int
}

// writeInTime keeps rows from being late for the steps that follow. Those of a timer that an edit has put in the past would be.
func (r *round) writeInTime(rows *record.Batch) {
	earliest := Shift(r.turn.From, -r.lag)
	for row, instant := range rows.Times {
		if instant < earliest {
			rows.Times[row] = earliest
		}
	}
	r.turn.Write(rows)
}

// attend takes some keys through all that is due.
func (r *round) attend(series *statemgr.Series, keys []uint32) {
	r.series = series
	limit := series.BatchRows()
	for some := range slices.Chunk(keys, limit) {
		arena := r.turn.Task.Arena()
		mark := arena.Mark()
		for _, key := range some {
			g, busy := r.admit(key)
			// A key with more records than a visit takes goes on in the next, from the state that this one leaves.
			for busy {
				if busy = r.schedule(&g, limit); len(r.slots) >= limit {
					if r.run(); busy {
						g = r.visited[len(r.visited)-1]
					}
					r.settle(busy)
				}
			}
		}
		r.run()
		r.settle(false)
		r.changed.store(r)
		arena.Release(mark)
	}
}

// admit takes a key's due records off its list, and reports whether the Logic has to see it.
func (r *round) admit(key uint32) (g visitedKey, busy bool) {
	records := r.series.Entries(key, waiting)
	due := statemgr.Before(records, r.frontier)
	if r.series.Drop(key, waiting, due); due < len(records) {
		r.series.Wake(key, records[due].At)
	}
	g = visitedKey{key: key, due: records[:due], held: r.latest(key)}
	g.next = g.held
	timerDue := len(g.held.bytes) > 0 && (g.held.at < r.frontier || r.frontier == statemgr.End)
	if r.turn.Write == nil || due == 0 && !timerDue {
		if len(g.held.bytes) > 0 {
			r.series.Wake(key, g.held.at)
		}
		return g, false
	}
	r.sortTies(g.due)
	return g, true
}

// sortTies puts in order the records with one place. Rows that have no position are told apart by their values.
func (r *round) sortTies(records []statemgr.Entry) {
	compare := func(a, b statemgr.Entry) (order int) {
		for value := 0; order == 0 && value < firstField+r.values; value++ {
			if order = r.series.Compare(waiting, value, a.Slot, b.Slot); order == 0 {
				order = cmp.Compare(r.rank(value, a.Slot), r.rank(value, b.Slot))
			}
		}
		return order
	}
	for len(records) > 1 {
		ties := statemgr.Before(records, records[0].At+1)
		if ties > 1 {
			slices.SortFunc(records[:ties], compare)
		}
		records = records[ties:]
	}
}

// rank puts a null before the value that lies under it.
func (r *round) rank(value int, slot uint32) int {
	if r.series.IsNull(waiting, value, slot) {
		return 0
	}
	return 1
}

// schedule adds runs for a key until the visit is full, and reports whether the key has records left.
func (r *round) schedule(g *visitedKey, limit int) (more bool) {
	records := g.due[:min(len(g.due), limit-len(r.slots))]
	g.due = g.due[len(records):]
	run, alive := Run{From: len(r.slots), State: g.next.bytes}, len(g.next.bytes) > 0
	end := func(now int64, ending Ending) {
		run.To, run.Now, run.Ending = len(r.slots), now, ending
		r.visit.Runs, r.keys = append(r.visit.Runs, run), append(r.keys, g.key)
		run = Run{From: len(r.slots)}
	}
	last := record.NoTime
	for i, entry := range records {
		if r.TTL > 0 || i == len(records)-1 && !r.ByInput {
			last = r.series.Int(waiting, timeValue, entry.Slot)
		}
		if r.TTL > 0 {
			if alive && g.next.expiry <= last {
				end(g.next.expiry, Expired)
			}
			g.next.expiry, alive = Shift(last, r.TTL), true
		}
		r.slots = append(r.slots, entry.Slot)
	}
	switch now := max(r.now, last); {
	case len(g.due) > 0:
		end(last, GoesOn)
	case r.TTL > 0 && g.next.expiry <= now:
		end(g.next.expiry, Expired)
	case r.frontier == statemgr.End:
		end(now, InputEnded)
	default:
		end(now, GoesOn)
	}
	g.run = len(r.keys) - 1
	r.visited = append(r.visited, *g)
	return len(g.due) > 0
}

// run has the Logic do the visit.
func (r *round) run() {
	if len(r.keys) == 0 {
		return
	}
	arena, v := r.turn.Task.Arena(), &r.visit
	defer arena.Release(arena.Mark())
	values := arena.Columns(firstField + r.values)
	for i := range values {
		if len(r.slots) > 0 {
			values[i] = r.series.Values(waiting, i, r.slots, arena)
		}
	}
	v.Keys, v.kept = r.series.Keys(r.keys, arena), v.kept[:0]
	v.Records = record.Batch{
		Rows: len(r.slots), Columns: values[firstField:],
		Times: values[timeValue].Ints, Records: values[recordValue].Ints, Parts: values[partValue].Ints,
	}
	r.logic.Run(v)
	for i := range r.visited {
		g := &r.visited[i]
		g.next.bytes, g.next.at = v.stateAfter(g.run), r.placeOf(v.Runs[g.run].wake, g.next.expiry)
	}
}

// settle notes the states that a visit has changed, and empties it.
func (r *round) settle(lastGoesOn bool) {
	done := r.visited
	if lastGoesOn {
		done = done[:len(done)-1]
	}
	for i := range done {
		switch g := &done[i]; {
		case r.frontier == statemgr.End, len(g.held.bytes) == 0 && len(g.next.bytes) == 0:
		case g.next.at == g.held.at && g.next.expiry == g.held.expiry && bytes.Equal(g.next.bytes, g.held.bytes):
			r.series.Wake(g.key, g.held.at)
		default:
			g.next.version = max(r.frontier, g.held.version+1)
			r.changed.add(r, g.key, &g.next)
		}
	}
	if lastGoesOn {
		// The state that goes on lies in this buffer.
		r.visit.kept = nil
	}
	r.visit.Runs, r.keys, r.slots, r.visited = r.visit.Runs[:0], r.keys[:0], r.slots[:0], r.visited[:0]
}
