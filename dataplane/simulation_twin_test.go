package dataplane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/rejects"
)

// simRow is a record, or a row of results. Each record has a bit of Sum to itself, so a row tells which records it holds.
type simRow struct {
	Key string    `json:"key"`
	N   int       `json:"n"`
	Sum uint64    `json:"sum"`
	At  time.Time `json:"at"`
	// Other is the Sum of a join's right side, and Alert what has happened to an alert.
	Other uint64 `json:"other_sum,omitempty"`
	Alert string `json:"alert,omitempty"`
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
	// memory is how many bytes of state a worker may have before it spills, or 0 for any number.
	memory int64
}

func newSimTwin(random *rand.Rand, chosen simCase) *simTwin {
	twin, keys := &simTwin{simCase: chosen, tight: random.IntN(3) == 0}, 1+random.IntN(12)
	twin.memory = oneOf[int64](random, 0, 0, 0, 256, 1<<10, 4<<10)
	start, prefix := time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC), random.IntN(1000)
	for line := range 20 + random.IntN(30) {
		if random.IntN(15) == 0 {
			twin.lines, twin.bad = append(twin.lines, "not JSON\n"), append(twin.bad, int64(line+1))
			continue
		}
		at := start.Add(time.Duration(100*(line+random.IntN(5))+line) * time.Millisecond) // No two are equal.
		record := simRow{Key: fmt.Sprint(prefix, "-", random.IntN(1+random.IntN(keys))), N: 1, Sum: 1 << line, At: at}
		encoded, _ := json.Marshal(record) // It has nothing that cannot be encoded.
		twin.lines, twin.records = append(twin.lines, string(encoded)+"\n"), append(twin.records, record)
	}
	return twin
}

// checkOutput compares all that was published with the twin.
func (s *simulation) checkOutput() {
	twin := s.twin
	if twin.group != nil {
		s.checkGroup()
	}
	for _, write := range twin.writes {
		s.checkWrite(write)
		s.checkWindows(write.sink)
	}
	var rejected []int64
	for _, name := range s.store.named("p/rejects-") {
		for _, reject := range decodeAll[rejects.Reject](s, s.store.blobs[name]) {
			rejected = append(rejected, reject.Line)
		}
	}
	sources := len(s.attempt.job.sources)
	lines, bad := sources*len(twin.lines), slices.Sorted(slices.Values(slices.Repeat(twin.bad, sources)))
	if slices.Sort(rejected); !slices.Equal(rejected, bad) {
		s.failf("lines %v are among the rejects, and %v should be", rejected, bad)
	}
	if counts := s.committed.Records; counts.Read != int64(lines) || counts.Rejected != int64(len(bad)) {
		s.failf("the last checkpoint counts %+v, of %d lines with %d bad ones", counts, lines, len(bad))
	}
}

func (s *simulation) checkWrite(write simWrite) {
	got, want := decodeAll[simRow](s, s.output(write.sink).published), write.rows(slices.Clone(s.twin.records))
	if write.fold != nil {
		got = s.folded(got, write.fold)
	}
	if write.order == nil {
		write.order = func(a, b simRow) int { return cmp.Or(cmp.Compare(a.Sum, b.Sum), cmp.Compare(a.Other, b.Other)) }
	}
	slices.SortStableFunc(got, write.order)
	if slices.SortStableFunc(want, write.order); !slices.Equal(got, want) {
		s.failf("the rows of %s are\n%v, and should be\n%v", write.sink, got, want)
	}
}

// checkWindows holds that no window is written twice, which the sums alone do not show where it goes by arrival.
func (s *simulation) checkWindows(sink string) {
	type window struct {
		Key   string `json:"key"`
		Start string `json:"window_start"`
	}
	written := map[window]bool{}
	for _, row := range decodeAll[window](s, s.output(sink).published) {
		if written[row] && row.Start != "" {
			s.failf("the window %v has two rows", row)
		}
		written[row] = true
	}
}

func (s *simulation) folded(rows []simRow, fold func(before, row simRow) (simRow, bool)) []simRow {
	byKey := map[string]simRow{}
	for _, row := range rows {
		next, follows := fold(byKey[row.Key], row)
		if !follows {
			s.failf("the row %v is published after %v", row, byKey[row.Key])
		}
		byKey[row.Key] = next
	}
	return slices.Collect(maps.Values(byKey))
}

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
