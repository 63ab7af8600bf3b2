package dataplane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// Every pipeline copies its records to one sink, and counts and adds them up for others.
const simPipeline = `
steps:
  - name: input
    read: {url: /input, format: json, fields: {key: string, n: int, sum: int, at: time}, follow: %t%s}
  - {name: records, write: {url: /records/}}
  - {name: first, from: input, cost: %v, aggregate: {by: [key], compute: {n: sum(n), sum: sum(sum)}%s}}
  - {name: results, write: {url: /results/}}%s`

const simSecondStage = `
  - {name: second, from: first, aggregate: {compute: {n: sum(n), sum: sum(sum)}, window: {tumble: 2s}}}
  - {name: overall, write: {url: /overall/}}`

// simRow is a record, or a row of results. Each record has a bit of Sum to itself, so a row tells which records it holds.
type simRow struct {
	Key string    `json:"key"`
	N   int       `json:"n"`
	Sum uint64    `json:"sum"`
	At  time.Time `json:"at"`
}

// simCase is a pipeline, and how its twin makes the rows of some of its sinks from the records.
type simCase struct {
	source string
	spec   *pipeline.Spec
	rows   map[string]func(records []simRow) []simRow
	// fold, if set, turns the rows of one key into one, for results that depend on the time.
	fold func(before, row simRow) (_ simRow, follows bool)
}

func simCases(t *testing.T) (cases []simCase) {
	t.Helper()
	if testing.Short() {
		t.Skip("short runs are for the race detector, and a schedule has one thread at a time")
	}
	const byEventTime = ", time: at, lateness: 1s"
	whole := byKey(func([]simRow, simRow) bool { return false })
	window := func(size time.Duration) func([]simRow, simRow) bool {
		return func(open []simRow, next simRow) bool { return next.At.Truncate(size) != open[0].At.Truncate(size) }
	}
	session := func(open []simRow, next simRow) bool { return next.At.Sub(open[len(open)-1].At) > 450*time.Millisecond }
	for _, cost := range []time.Duration{time.Nanosecond, 0} { // A cost rules out combiners, and lets a task be overtaken.
		add := func(follow bool, clock, kind, more string, results func([]simRow) []simRow) *simCase {
			source := fmt.Sprintf(simPipeline, follow, clock, cost, kind, more)
			definitions, err := pipeline.Define("p.yaml", bytes.ReplaceAll([]byte(source), []byte("cost: 0s, "), nil), nil, "/")
			if err != nil {
				t.Fatal(err)
			}
			spec, err := definitions[0].Parse()
			if err != nil {
				t.Fatal(err)
			}
			cases = append(cases, simCase{source: source, spec: spec, rows: map[string]func([]simRow) []simRow{"results": results}})
			return &cases[len(cases)-1]
		}
		add(false, "", "", "", whole)
		add(true, "", ", emit: 150ms", "", whole).fold = func(before, row simRow) (simRow, bool) {
			return row, row.Sum != before.Sum && row.Sum&before.Sum == before.Sum
		}
		add(true, "", ", window: {tumble: 20ms}", "", whole).fold = func(before, row simRow) (simRow, bool) {
			return total([]simRow{before, row}), row.Sum&before.Sum == 0
		}
		add(true, "", ", window: {count: 3}", "", byKey(func(open []simRow, _ simRow) bool { return len(open) == 3 }))
		add(true, byEventTime, ", window: {session: 450ms}", "", inTime(byKey(session)))
		chained := add(true, byEventTime, ", window: {tumble: 1s}", simSecondStage, inTime(byKey(window(time.Second))))
		chained.rows["overall"] = inTime(func(records []simRow) []simRow {
			for i := range records {
				records[i].Key = ""
			}
			return byKey(window(2 * time.Second))(records)
		})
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

func inTime(twin func([]simRow) []simRow) func([]simRow) []simRow {
	return func(records []simRow) []simRow {
		return twin(slices.SortedFunc(slices.Values(records), func(a, b simRow) int { return a.At.Compare(b.At) }))
	}
}

func total(rows []simRow) (sum simRow) {
	for _, row := range rows {
		sum = simRow{Key: row.Key, N: sum.N + row.N, Sum: sum.Sum + row.Sum}
	}
	return sum
}

// simTwin is a case with its input.
type simTwin struct {
	simCase
	lines   []string
	records []simRow
	// bad has the numbers of the lines that are no records.
	bad []int64
	// tight says that workers have very little credit.
	tight bool
}

func newSimTwin(random *rand.Rand, chosen simCase) *simTwin {
	twin, keys := &simTwin{simCase: chosen, tight: random.IntN(3) == 0}, 1+random.IntN(12)
	start, prefix := time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC), random.IntN(1000)
	for line := range 20 + random.IntN(30) {
		if random.IntN(15) == 0 {
			twin.lines, twin.bad = append(twin.lines, "not JSON\n"), append(twin.bad, int64(line+1))
			continue
		}
		at := start.Add(time.Duration(line+random.IntN(5)) * 100 * time.Millisecond)
		record := simRow{Key: fmt.Sprint(prefix, "-", random.IntN(1+random.IntN(keys))), N: 1, Sum: 1 << line, At: at}
		encoded, _ := json.Marshal(record) // It has nothing that cannot be encoded.
		twin.lines, twin.records = append(twin.lines, string(encoded)+"\n"), append(twin.records, record)
	}
	return twin
}

// checkOutput compares all that was published with the twin.
func (s *simulation) checkOutput() {
	twin := s.twin
	if got := decodeAll[simRow](s, s.outputs["records"].published); !slices.Equal(got, twin.records) {
		s.failf("the copy of the records is\n%v, and should be\n%v", got, twin.records)
	}
	for sink, rows := range twin.rows {
		got, want := s.folded(decodeAll[simRow](s, s.outputs[sink].published)), rows(slices.Clone(twin.records))
		for _, list := range [][]simRow{got, want} {
			slices.SortFunc(list, func(a, b simRow) int { return cmp.Compare(a.Sum, b.Sum) })
		}
		if !slices.Equal(got, want) {
			s.failf("the rows of %s are\n%v, and should be\n%v", sink, got, want)
		}
	}
	s.checkWindows()
	var rejected []int64
	for _, name := range s.store.named("p/rejects-") {
		for _, reject := range decodeAll[rejects.Reject](s, s.store.blobs[name]) {
			rejected = append(rejected, reject.Line)
		}
	}
	if slices.Sort(rejected); !slices.Equal(rejected, twin.bad) {
		s.failf("lines %v are among the rejects, and %v should be", rejected, twin.bad)
	}
	if counts := s.committed.Records; counts.Read != int64(len(twin.lines)) || counts.Rejected != int64(len(twin.bad)) {
		s.failf("the last checkpoint counts %+v, of %d lines with %d bad ones", counts, len(twin.lines), len(twin.bad))
	}
}

// checkWindows holds that no window is written twice, which the sums alone do not show where it goes by arrival.
func (s *simulation) checkWindows() {
	type window struct {
		Key   string `json:"key"`
		Start string `json:"window_start"`
	}
	written := map[window]bool{}
	for _, row := range decodeAll[window](s, s.outputs["results"].published) {
		if written[row] && row.Start != "" {
			s.failf("the window %v has two rows", row)
		}
		written[row] = true
	}
}

func (s *simulation) folded(rows []simRow) []simRow {
	if s.twin.fold == nil {
		return rows
	}
	byKey := map[string]simRow{}
	for _, row := range rows {
		next, follows := s.twin.fold(byKey[row.Key], row)
		if !follows {
			s.failf("the row %v is published after %v", row, byKey[row.Key])
		}
		byKey[row.Key] = next
	}
	return slices.Collect(maps.Values(byKey))
}

func (r simRow) String() string { return fmt.Sprintf("%s:%d:%#x", r.Key, r.N, r.Sum) }

func decodeAll[T any](s *simulation, lines []byte) (values []T) {
	for line := range bytes.Lines(lines) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			s.failf("%q was published: %v", line, err)
		}
		values = append(values, value)
	}
	return values
}
