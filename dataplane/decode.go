package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/messages"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// decode turns a chunk into records, and runs the stage on them.
func (t *task) decode(m *mail.Message) {
	if t.runner != nil {
		t.runner.decode(m)
		return
	}
	head := t.stage.head()
	batch, failures := t.decodeAs(t.stage.read, t.stage.decoder, m)
	t.read += int64(batch.Rows + len(failures))
	t.part.meter.read.Add(int64(batch.Rows + len(failures)))
	t.reject(len(failures), false, func(i int) rejects.Reject {
		return rejects.OfLine(head, failures[i].Reason, &batch.Origin, failures[i].Row)
	})
	if t.part.needs.Output[head].Times {
		batch.Times = eventTimes(&batch, t.stage.read.Time, t.arena)
	}
	if t.part.needs.Output[head].Positions {
		batch.Records = recordNumbers(&batch, m.FirstRecord, t.arena)
	}
	if m.Turn != 0 {
		var running bool
		if batch.Watermarks, running = t.stamp(m, batch.Times, nil); !running {
			return
		}
	}
	if t.part.listens {
		t.activity.Note(&batch, t.arena)
	}
	t.pay(batch.Rows)
	t.chain(&batch)
}

// decodeAs returns the records that a read makes of a chunk, and the lines that it cannot make out.
func (t *task) decodeAs(
	read *pipeline.Read, decoder format.Decoder, m *mail.Message,
) (batch record.Batch, failures []record.Failure) {
	batch, failures = messages.DecodeChunk(read, decoder, m.Batch.Origin, int(m.Records), t.arena)
	if batch.Arrival, batch.Ticket = m.Batch.Arrival, m.Batch.Ticket; read.Playback != nil {
		playback.Redate(&batch, read)
	}
	return batch, failures
}

// eventTimes returns the times in a field, or the batch's arrival if field is negative.
func eventTimes(batch *record.Batch, field int, arena *record.Arena) []int64 {
	times := arena.Ints(batch.Rows)
	if field < 0 {
		arrival := batch.Arrival.UnixNano()
		for row := range times {
			times[row] = arrival
		}
		return times
	}
	copy(times, batch.Columns[field].Ints)
	for row, null := range batch.Columns[field].Nulls {
		if null {
			times[row] = record.NoTime
		}
	}
	return times
}

// stamp gets the watermarks of a chunk's records from the lead, and reports whether the job still runs.
func (t *task) stamp(chunk *mail.Message, times []int64, clocks []stampedClock) (watermarks []int64, running bool) {
	began := time.Now()
	run := eventtime.Run{Partition: int(chunk.Partition), Name: chunk.Batch.Origin.Name, Arrival: chunk.Batch.Arrival}
	request := stampRequest{Stage: t.stage.index, Turn: chunk.Turn, Run: run, Times: times, Clocks: clocks}
	watermarks, err := stampOrder().to(t.part.running, t.part, t.stage.layout.Load().lead, request)
	t.part.check(err)
	t.stamping += time.Since(began)
	t.blocked += time.Since(began)
	return watermarks, err == nil
}
