package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// settle gives each field the first of its types that holds for all of the sample, and chooses the event time.
func (d *draft) settle(ctx context.Context) error {
	if err := d.tryUntilStable(ctx); err != nil {
		return err
	}
	// Dates that read with the day first are only known to be so if they do not also read with the month first.
	doubtful := slices.DeleteFunc(slices.Clone(d.fields), func(f *field) bool { return f.guesses[0].layout != pipeline.DayFirst })
	if len(doubtful) > 0 {
		for _, f := range doubtful {
			f.guesses = []guess{{record.Time, pipeline.MonthFirst}, {record.Time, pipeline.DayFirst}}
		}
		if err := d.tryUntilStable(ctx); err != nil {
			return err
		}
	}
	for _, f := range doubtful {
		if f.guesses[0].layout == pipeline.MonthFirst {
			f.guesses = []guess{{Type: record.String}}
			f.note = fmt.Sprintf("to read these dates, write {type: time, layout: %s} or %s", pipeline.DayFirst, pipeline.MonthFirst)
		}
	}
	d.chooseTime()
	return nil
}

func (d *draft) tryUntilStable(ctx context.Context) error {
	for {
		if changed, err := d.try(ctx); err != nil || !changed {
			return err
		}
	}
}

// try reads the sample once, and reports whether the draft has had to change on the way.
func (d *draft) try(ctx context.Context) (changed bool, err error) {
	d.records, d.rejected = 0, 0
	for _, f := range d.fields {
		f.hasNulls = false
	}
	read, err := d.read()
	if err != nil {
		return false, err
	}
	decoder, arena := format.NewDecoder(read), new(record.Arena)
	err = eachChunk(ctx, read, testedBytes, func(chunk connector.Chunk) error {
		if chunk.Unreadable != "" {
			d.reject(chunk.Lines, chunk.FirstLine, chunk.Unreadable)
			return nil
		}
		for {
			arena.Reset()
			batch, failures := decoder.Decode(record.Origin{FirstLine: chunk.FirstLine, Preamble: chunk.Preamble, Text: chunk.Text}, arena)
			if !d.widen(failures) {
				d.count(&batch, failures)
				return nil
			}
			widened, err := d.read()
			if err != nil {
				return err
			}
			decoder, changed = format.NewDecoder(widened), true
		}
	})
	if missing, ok := errors.AsType[*format.MissingColumnError](err); ok {
		d.optional = append(d.optional, missing.Field)
		return true, nil
	}
	return changed, err
}

// widen moves each field that a failure names on to its next type, and reports whether any had one.
func (d *draft) widen(failures []record.Failure) (changed bool) {
	complaints := map[string]string{}
	for _, failure := range failures {
		if rest, found := strings.CutPrefix(failure.Reason, "field "); found {
			name, _ := strconv.QuotedPrefix(rest) // Without one it blames no field.
			complaints[name] = strings.TrimPrefix(rest[len(name):], ": ")
		}
	}
	for _, f := range d.fields {
		if complaint, blamed := complaints[strconv.Quote(f.name)]; blamed && len(f.guesses) > 1 {
			if f.guesses[0].Type == record.Float && f.guesses[1].Type == record.String && d.format == pipeline.CSV {
				f.note = "as a float, " + complaint
			}
			f.guesses, changed = f.guesses[1:], true
		}
	}
	return changed
}

func (d *draft) count(batch *record.Batch, failures []record.Failure) {
	for i, f := range d.fields {
		f.hasNulls = f.hasNulls || slices.Contains(batch.Columns[i].Nulls, true)
		if d.records == d.rejected {
			f.heat = heatOf(&batch.Columns[i], batch.Rows)
		}
	}
	d.records += batch.Rows
	if len(failures) > 0 {
		d.reject(len(failures), batch.Origin.FirstLine+int64(failures[0].Row), failures[0].Reason)
	}
}

func (d *draft) reject(count int, line int64, reason string) {
	if d.rejected == 0 {
		d.firstReject = fmt.Sprintf("line %d: %s", line, reason)
	}
	d.records, d.rejected = d.records+count, d.rejected+count
}
