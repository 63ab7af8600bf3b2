package step

import "github.com/tsalps/tsalps/pipeline/record"

// outbox gathers the rows that a rule makes one at a time, and hands them on in batches.
type outbox struct {
	*Visit
	// run is the one at hand.
	run int
	// fields are those of a row after its keys, and values has them for each row so far.
	fields record.Schema
	values packed
	write  Consumer

	runs                  []uint32
	times, records, parts []int64
}

// newOutbox returns one that writes rows of output, which starts with the keys.
func newOutbox(visit *Visit, output record.Schema) *outbox {
	return &outbox{Visit: visit, fields: output[len(visit.Keys):], write: visit.Write}
}

// end completes the row whose values have been added. It has the position of the record
// that is its cause. If that is noRecord, it comes before the others of its time, as a timer does.
func (o *outbox) end(instant int64, cause int) {
	number, part := int64(-1), int64(0)
	if cause != noRecord {
		number, part = o.Records.Records[cause], o.Records.Parts[cause]
	}
	o.runs, o.times = append(o.runs, uint32(o.run)), append(o.times, instant)
	o.records, o.parts = append(o.records, number), append(o.parts, part)
	if len(o.runs) == pieceRows || len(o.values) > pieceBytes {
		o.flush()
	}
}

func (o *outbox) flush() {
	if len(o.runs) == 0 {
		return
	}
	arena := o.Task.Arena()
	defer arena.Release(arena.Mark())
	rows := record.Batch{Rows: len(o.runs), Times: o.times, Records: o.records, Parts: o.parts}
	rows.Columns = append(o.keysOf(o.runs, len(o.fields)), o.values.unpack(o.fields, rows.Rows, arena)...)
	o.write(&rows)
	o.values, o.runs, o.times, o.records, o.parts = o.values[:0], o.runs[:0], o.times[:0], o.records[:0], o.parts[:0]
}

// keysOf returns the keys of some runs, with room for more columns.
func (o *outbox) keysOf(runs []uint32, more int) []record.Column {
	arena := o.Task.Arena()
	columns := arena.Columns(len(o.Keys) + more)[:len(o.Keys)]
	for i := range o.Keys {
		columns[i] = o.Keys[i].Take(runs, arena)
	}
	return columns
}
