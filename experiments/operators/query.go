package operators

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/experiments/bench"
	"github.com/tsalps/tsalps/experiments/flinksql"
)

const batch, streaming = flinksql.Batch, flinksql.Streaming

// query is one task, as a pipeline and in Flink SQL.
type query struct {
	name string
	// inputs are the reads, named after their tables. The first step follows the last of them.
	inputs []input
	// reference is the table of a lookup step, if there is one.
	reference []input
	steps     []string
	// batchSQL, if set, takes the place of sql in batch mode.
	sql, batchSQL string
	// only is set if Flink cannot write the rows in its other mode, or takes far longer there.
	only flinksql.Mode
	// forks is set if the first input goes through several filters, for each of which Flink would read it anew.
	forks bool
}

// input is the columns that a query needs of a table. Both engines declare just these.
type input struct {
	table
	needed []string
}

// eventTime, among the needed columns, is the column millis as the event time. Epoch milliseconds are what Flink reads fastest.
const eventTime = "t"

func (t table) with(columns string) []input { return []input{{t, strings.Fields(columns)}} }

func (in input) timed() bool { return slices.Contains(in.needed, eventTime) }

func (q query) tables() []input { return slices.Concat(q.inputs, q.reference) }

// prepare generates the files that the query reads.
func (q query) prepare(dir string, sizes Config) error {
	for _, table := range q.tables() {
		if err := table.create(dir, sizes); err != nil {
			return err
		}
	}
	return nil
}

func (q query) job() bench.Job {
	var steps []string
	for _, in := range q.inputs {
		steps = append(steps, fmt.Sprintf("{name: %s, read: {%s}}", in.name, in.settings()))
	}
	steps = append(append(steps, q.steps...), "write: {url: "+bench.Output+"}")
	return bench.Job{Name: q.name, File: []byte("steps:\n  - " + strings.Join(steps, "\n  - ") + "\n")}
}

// onFlink deals the query's files into parts, and returns the statements that read those.
func (q query) onFlink(dir string) (flinksql.Query, error) {
	var tables []string
	for _, in := range q.tables() {
		parts := filepath.Join(dir, in.name+".parts")
		if err := flinksql.Deal(filepath.Join(dir, in.file()), parts); err != nil {
			return nil, err
		}
		tables = append(tables, in.declaration(parts))
	}
	inBatch, inStreams := slices.Clone(tables), tables
	if first := q.inputs[0]; q.forks {
		// A stream with a watermark is read once as it is, and would lose the watermark.
		if inBatch = append(inBatch, "SHARE "+first.name); !first.timed() {
			inStreams = append(inStreams, "SHARE "+first.name)
		}
	}
	modes := flinksql.Query{batch: append(inBatch, cmp.Or(q.batchSQL, q.sql)), streaming: append(inStreams, q.sql)}
	if q.only != "" {
		return flinksql.Query{q.only: modes[q.only]}, nil
	}
	return modes, nil
}

// byPanes is a batch query for the totals of a key in sliding windows. Flink sums these up from panes,
// where the HOP table function, which is the faster in streaming mode, would copy each record for every window.
func byPanes(source, key, totals, slide, size string) string {
	return fmt.Sprintf(`SELECT %[2]s, HOP_START%[4]s AS window_start, HOP_END%[4]s AS window_end, %[3]s
		FROM (SELECT *, CAST(t AS TIMESTAMP(3)) AS moment FROM %[1]s) GROUP BY %[2]s, HOP%[4]s`,
		source, key, totals, "(moment, INTERVAL "+slide+", INTERVAL "+size+")")
}

// settings are those of a read or a lookup.
func (in input) settings() string {
	settings := "url: " + in.file()
	if in.columns != nil {
		settings += ", columns: [" + strings.Join(in.columns, ", ") + "]"
	}
	var fields []string
	for _, column := range in.needed {
		kind, _ := in.typeOf(column)
		if column == eventTime {
			kind, settings = "{type: time, path: millis}", settings+", time: "+eventTime
		}
		fields = append(fields, column+": "+kind)
	}
	return settings + ", fields: {" + strings.Join(fields, ", ") + "}"
}

// declaration is the statement that has Flink read the input from the files in dir.
func (in input) declaration(dir string) string {
	stored := in.columns // Flink goes by position in CSV, and leaves out what the query does not use.
	if stored == nil {
		stored = slices.DeleteFunc(slices.Clone(in.needed), func(column string) bool { return column == eventTime })
		if in.timed() {
			stored = append(stored, "millis")
		}
	}
	var columns []string
	for _, column := range stored {
		_, kind := in.typeOf(column)
		columns = append(columns, fmt.Sprintf("`%s` %s", column, kind))
	}
	if in.timed() {
		columns = append(columns, "t AS TO_TIMESTAMP_LTZ(millis, 3)", "WATERMARK FOR t AS t - INTERVAL '1' SECOND")
	}
	return flinksql.Table(in.name, strings.Join(columns, ", "), in.format, dir)
}
