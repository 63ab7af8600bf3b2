package step

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// asOf is a join that gives each left record, for each right field, the last value that a change had set by its time.
// A record waits until the watermark has passed it. Of the changes before that, only those that still hold are kept.
type asOf struct{ *joining }

// Lift keeps a late change, or every later record would be wrong too. It holds from the watermark that it met, since
// the records before that may have been written, and it is listed among the rejects.
func (j asOf) Lift(side int, input *record.Batch, task Context) record.Batch {
	sorted := judgeStrictly(input, 0)
	if side == left {
		return j.lift(side, input, task, sorted, input.Times, record.Column{})
	}
	from := input.Times
	if len(sorted.late) > 0 {
		from = slices.Clone(from)
		for i, late := range sorted.late {
			from[late.Row] = input.Watermarks[late.Row]
			sorted.late[i].Reason += "; the change counts only from the watermark on"
		}
		task.RejectLate(j.step, j.Right, input, sorted.late)
	}
	return j.lift(side, input, task, verdict{failed: sorted.failed}, from, record.Column{Type: record.Time, Ints: input.Times})
}

func (j asOf) Emit(held *statemgr.Store, turn Turn) {
	rows := &joined{joining: j.joining, turn: turn, rights: make([][]uint32, len(j.fields[right]))}
	holding := attributes{slots: make([]uint32, len(rows.rights)), ttl: j.TTL}
	for series, keys := range held.Due(turn.To, turn.Task.Arena()) {
		rows.from(series)
		for _, key := range keys {
			clear(holding.slots)
			records, changes := series.Entries(key, left), series.Entries(key, right)
			due, past := statemgr.Before(records, turn.To), statemgr.Before(changes, turn.To)
			pending := changes[:past]
			for _, record := range records[:due] {
				pending = holding.apply(series, pending, record.At)
				rows.add(key, record, holding.slots...)
			}
			holding.apply(series, pending, turn.To)

			if due < len(records) {
				series.Wake(key, records[due].At)
			}
			if past < len(changes) {
				series.Wake(key, changes[past].At)
			}
			series.Drop(key, left, due)
			superseded := holding.keep(changes[:past])
			if series.Drop(key, right, superseded); j.TTL > 0 && superseded < past {
				series.Wake(key, Shift(holding.changed, j.TTL-1))
			}
		}
		rows.flush()
	}
}

// attributes is what the changes of a key have set.
type attributes struct {
	// slots holds, for each right field, the change that gives it its value.
	slots []uint32
	// They last for ttl, unless that is 0, from the time when the key last changed.
	ttl     time.Duration
	changed int64
}

// apply takes in the changes up to an instant, and returns the rest.
func (a *attributes) apply(series *statemgr.Series, changes []statemgr.Entry, until int64) []statemgr.Entry {
	for ; len(changes) > 0 && changes[0].At <= until; changes = changes[1:] {
		change := changes[0].Slot
		a.expire(changes[0].At)
		a.changed = changes[0].At
		for i, current := range a.slots {
			if series.Has(right, firstField+i, change) && (current == statemgr.None || supersedes(series, change, current, i)) {
				a.slots[i] = change
			}
		}
	}
	a.expire(until)
	return changes
}

func (a *attributes) expire(now int64) {
	if a.ttl > 0 && now >= Shift(a.changed, a.ttl) {
		clear(a.slots)
	}
}

// supersedes goes by event time and then by position. Rows that have no position are told apart by their value.
func supersedes(series *statemgr.Series, change, current uint32, field int) bool {
	for _, value := range [...]int{timeValue, recordValue, partValue, firstField + field} {
		if order := series.Compare(right, value, change, current); order != 0 {
			return order > 0
		}
	}
	return false
}

// keep moves the changes that still hold to the end, and returns how many others there were.
// They take the place of the last, so that the gaps left between them do not pass for silences.
func (a *attributes) keep(changes []statemgr.Entry) (superseded int) {
	superseded = len(changes)
	for _, change := range slices.Backward(changes) {
		if slices.Contains(a.slots, change.Slot) {
			superseded--
			changes[superseded] = statemgr.Entry{At: a.changed, Slot: change.Slot}
		}
	}
	return superseded
}
