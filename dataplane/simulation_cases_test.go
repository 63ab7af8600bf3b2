package dataplane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// Every pipeline copies its records to one sink, and has a keyed step before another.
const simPipeline = `
name: NAME
steps:
  - {name: input, read: {url: /input, READING}}
  - {name: records, write: {url: /NAME/records/}}
  - {name: first, from: input, KEYED}
  - {name: results, write: {url: /NAME/results/}}`

const simSecondStage = `
  - {name: second, from: first, aggregate: {compute: {n: sum(n), sum: sum(sum)}, window: {tumble: 2s}}}
  - {name: overall, write: {url: /NAME/overall/}}`

// The right side of a join reads the same lines at its own pace, and keeps every other.
const simRightSide = `
  - {name: again, read: {url: /again, READING}}
  - {name: other, filter: sum % 3 == 1}`

const (
	finiteInput    = "format: json, fields: {key: string, n: int, sum: int, at: time}"
	inputByArrival = finiteInput + ", follow: true"
	inputByTime    = inputByArrival + ", time: at, lateness: 1s"
)

// simKind is what differs between the pipelines.
type simKind struct {
	reading, keyed string
	results        simWrite
	// more has further steps, and overall is the twin of their write, if they have one.
	more    string
	overall func(records []simRow) []simRow
}

// simWrite is the naive twin of a write.
type simWrite struct {
	sink string
	rows func(records []simRow) []simRow
	// order is by what rows may be sorted before they are compared. If it is nil, their order is free.
	order func(a, b simRow) int
	// fold, if set, turns the rows of one key into one, for results that depend on the time.
	fold func(before, row simRow) (_ simRow, follows bool)
}

func simKinds() []simKind {
	aggregate := func(more string) string {
		return "aggregate: {by: [key], compute: {n: sum(n), sum: sum(sum)}" + more + "}"
	}
	const alert, join = "alert: {by: [key], when: sum % 5 != 1, ends: true, ", "join: {with: other, on: [key]"
	whole := byKey(func([]simRow, simRow) bool { return false })
	grows := func(before, row simRow) (simRow, bool) {
		return row, row.Sum != before.Sum && row.Sum&before.Sum == before.Sum
	}
	addsUp := func(before, row simRow) (simRow, bool) { return total([]simRow{before, row}), row.Sum&before.Sum == 0 }
	third := func(open []simRow, _ simRow) bool { return len(open) == 3 }
	session := func(open []simRow, next simRow) bool { return next.At.Sub(open[len(open)-1].At) > 450*time.Millisecond }
	keyOrder := func(a, b simRow) int { return cmp.Compare(a.Key, b.Key) }
	return []simKind{
		{reading: finiteInput, keyed: aggregate(""), results: simWrite{rows: whole}},
		{reading: inputByArrival, keyed: aggregate(", emit: 150ms"), results: simWrite{rows: whole, fold: grows}},
		{reading: inputByArrival, keyed: aggregate(", window: {tumble: 20ms}"), results: simWrite{rows: whole, fold: addsUp}},
		{reading: inputByArrival, keyed: aggregate(", window: {count: 3}"), results: simWrite{rows: byKey(third)}},
		{reading: inputByArrival, keyed: alert + "order: input}", results: simWrite{rows: alerts(0), order: keyOrder}},
		{reading: inputByTime, keyed: aggregate(", window: {session: 450ms}"), results: simWrite{rows: inTime(byKey(session))}},
		{
			reading: inputByTime, keyed: aggregate(", window: {tumble: 1s}"), results: simWrite{rows: tumbling(time.Second)},
			more: simSecondStage, overall: withoutKeys(tumbling(2 * time.Second)),
		},
		{reading: inputByTime, keyed: aggregate(", window: {slide: 500ms, size: 1s}"), results: simWrite{rows: sliding}},
		{
			reading: inputByTime, keyed: alert + "for: 250ms}",
			results: simWrite{rows: inTime(alerts(250 * time.Millisecond)), order: keyOrder},
		},
		{reading: finiteInput, keyed: join + "}", more: simRightSide, results: simWrite{rows: joined(innerJoin)}},
		{reading: inputByTime, keyed: join + ", kind: asof}", more: simRightSide, results: simWrite{rows: inTime(joined(asOfJoin))}},
		{
			reading: inputByTime, keyed: join + ", kind: left, within: 700ms}", more: simRightSide,
			results: simWrite{rows: joined(leftJoin(700 * time.Millisecond))},
		},
	}
}

func (k simKind) define(t *testing.T, name, cost string) (pipeline.Definition, []simWrite) {
	t.Helper()
	source := strings.NewReplacer("NAME", name, "READING", k.reading, "KEYED", cost+k.keyed).Replace(simPipeline + k.more)
	definitions, err := pipeline.Define("p.yaml", []byte(source), nil, "/")
	if err != nil {
		t.Fatal(err)
	}
	k.results.sink = "results"
	writes := []simWrite{{sink: "records", rows: slices.Clone[[]simRow], order: func(_, _ simRow) int { return 0 }}, k.results}
	if k.overall != nil {
		writes = append(writes, simWrite{sink: "overall", rows: k.overall})
	}
	return definitions[0], writes
}

// simCase is a pipeline or a group, with the twins of its writes.
type simCase struct {
	source string
	spec   *pipeline.Spec
	writes []simWrite
	// group is nil for a pipeline that runs alone.
	group *simGroup
}

func newSimCase(t *testing.T, definition pipeline.Definition, writes []simWrite) simCase {
	t.Helper()
	spec, err := definition.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return simCase{source: definition.Text, spec: spec, writes: writes}
}

func simCases(t *testing.T) (cases []simCase) {
	t.Helper()
	if testing.Short() {
		t.Skip("short runs are for the race detector, and a schedule has one thread at a time")
	}
	var sharing []simKind
	for _, kind := range simKinds() {
		for _, cost := range []string{"cost: 1ns, ", ""} { // A cost rules out combiners, and lets a task be overtaken.
			definition, writes := kind.define(t, "p", cost)
			cases = append(cases, newSimCase(t, definition, writes))
		}
		if kind.reading != finiteInput && kind.more != simRightSide {
			sharing = append(sharing, kind)
		}
	}
	for i, kind := range sharing {
		cases = append(cases, newSimGroup(t, kind, sharing[(i+3)%len(sharing)]))
	}
	return cases
}

// byKey returns a twin that adds up the records of each key, and starts another row where it is told to.
func byKey(starts func(open []simRow, next simRow) bool) func([]simRow) []simRow {
	return func(records []simRow) (rows []simRow) {
		open := map[string][]simRow{}
		for _, next := range records {
			if len(open[next.Key]) > 0 && starts(open[next.Key], next) {
				rows, open[next.Key] = append(rows, total(open[next.Key])), nil
			}
			open[next.Key] = append(open[next.Key], next)
		}
		for _, rest := range open {
			rows = append(rows, total(rest))
		}
		return rows
	}
}

func total(rows []simRow) (sum simRow) {
	for _, row := range rows {
		sum = simRow{Key: row.Key, N: sum.N + row.N, Sum: sum.Sum + row.Sum}
	}
	return sum
}

func tumbling(size time.Duration) func([]simRow) []simRow {
	return inTime(byKey(func(open []simRow, next simRow) bool { return next.At.Truncate(size) != open[0].At.Truncate(size) }))
}

// sliding is the twin of windows of a second that start every half.
func sliding(records []simRow) []simRow {
	rows := tumbling(time.Second)(records)
	for i := range records {
		records[i].At = records[i].At.Add(time.Second / 2)
	}
	return append(rows, tumbling(time.Second)(records)...)
}

func inTime(twin func([]simRow) []simRow) func([]simRow) []simRow {
	return func(records []simRow) []simRow {
		return twin(slices.SortedFunc(slices.Values(records), func(a, b simRow) int { return a.At.Compare(b.At) }))
	}
}

func withoutKeys(twin func([]simRow) []simRow) func([]simRow) []simRow {
	return func(records []simRow) []simRow {
		for i := range records {
			records[i].Key = ""
		}
		return twin(records)
	}
}

// alerts returns the twin of an alert whose condition has to hold for so long.
func alerts(hold time.Duration) func([]simRow) []simRow {
	return func(records []simRow) (rows []simRow) {
		// episodes has, by key, the records that have met the condition in a row. Any key's record moves the time on.
		episodes, raised := map[string][]simRow{}, map[string]bool{}
		write := func(row simRow, event string) {
			row.Alert, raised[row.Key] = event, event == "raised"
			rows = append(rows, row)
		}
		raiseDue := func(now time.Time) {
			for key, met := range episodes {
				if !raised[key] && (hold == 0 || now.Sub(met[0].At) >= hold) {
					write(met[len(met)-1], "raised")
				}
			}
		}
		for _, next := range records {
			if raiseDue(next.At); next.Sum%5 != 1 {
				episodes[next.Key] = append(episodes[next.Key], next)
				raiseDue(next.At)
			} else if delete(episodes, next.Key); raised[next.Key] {
				write(next, "cleared")
			}
		}
		return rows
	}
}

// joined returns the twin of a join, given which of the right records of its key a left one is paired with.
func joined(partners func(left simRow, right []simRow) []simRow) func([]simRow) []simRow {
	return func(records []simRow) (rows []simRow) {
		for _, left := range records {
			right := slices.DeleteFunc(slices.Clone(records), func(r simRow) bool { return r.Key != left.Key || r.Sum%3 != 1 })
			for _, partner := range partners(left, right) {
				left.Other = partner.Sum
				rows = append(rows, left)
			}
		}
		return rows
	}
}

func innerJoin(_ simRow, right []simRow) []simRow { return right }

func leftJoin(within time.Duration) func(simRow, []simRow) []simRow {
	return func(left simRow, right []simRow) []simRow {
		if right = slices.DeleteFunc(right, func(r simRow) bool { return r.At.Sub(left.At).Abs() > within }); len(right) > 0 {
			return right
		}
		return []simRow{{}}
	}
}

func asOfJoin(left simRow, right []simRow) []simRow {
	var latest simRow
	for _, change := range right {
		if !change.At.After(left.At) {
			latest = change
		}
	}
	return []simRow{latest}
}

func (r simRow) String() string {
	return fmt.Sprintf("%s:%d:%#x:%#x%s", r.Key, r.N, r.Sum, r.Other, r.Alert)
}
