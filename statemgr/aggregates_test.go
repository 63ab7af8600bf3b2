package statemgr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sample is a record: a number and a text, which are both null if the number is 0.
type sample struct {
	key, time, number int64
}

func (s sample) text() string {
	return fmt.Sprint(s.number, strings.Repeat("-", int(s.number&1)*20))
}

func (s sample) float() float64 { return float64(s.number) / 7 }

func everyAggregate() *Form {
	return NewForm(Layout{Keys: []record.Type{record.Int}, Routed: 1, TracksChanges: true, Aggregates: []Aggregate{
		{Function: expression.Count}, {Function: expression.Sum, Argument: record.Int},
		{Function: expression.Max, Argument: record.String},
		{Function: expression.First, Argument: record.Float}, {Function: expression.Last, Argument: record.String},
		{Function: expression.Distinct, Argument: record.String}, {Function: expression.Distinct, Argument: record.Float},
		{Function: expression.Quantile, Argument: record.Float, Parameter: 0.9},
		{Function: expression.Quantile, Argument: record.Int},
		{Function: expression.Top, Argument: record.String, Parameter: 3},
		{Function: expression.Top, Argument: record.Int, Parameter: 5},
	}})
}

func liftSamples(form *Form, samples []sample, arena *record.Arena) *record.Batch {
	column := func(kind record.Type) record.Column { return record.NewColumn(kind, len(samples), arena) }
	keys, times, zeros, nulls := column(record.Int), column(record.Int), column(record.Int), arena.Bools(len(samples))
	ints, floats, texts := column(record.Int), column(record.Float), column(record.String)
	texts.Text = arena.Text(40 * len(samples))[:0]
	for row, s := range samples {
		keys.Ints[row], times.Ints[row], zeros.Ints[row], nulls[row] = s.key, s.time, 0, s.number == 0
		ints.Ints[row], floats.Floats[row], texts.Spans[row] = s.number, s.float(), appendText(&texts, []byte(s.text()))
	}
	if slices.Contains(nulls, true) {
		ints.Nulls, floats.Nulls, texts.Nulls = nulls, nulls, nulls
	}
	var arguments []record.Column
	ofType := map[record.Type]record.Column{record.Int: ints, record.Float: floats, record.String: texts}
	for _, a := range form.Aggregates {
		arguments = append(arguments, ofType[a.Argument])
	}
	return &record.Batch{
		Rows: len(samples), Columns: form.Lift([]record.Column{keys}, arguments, []record.Column{times, zeros, zeros}, arena),
	}
}

func naiveResults(all []sample) []any {
	samples := slices.DeleteFunc(slices.Clone(all), func(s sample) bool { return s.number == 0 })
	if len(samples) == 0 {
		return []any{int64(len(all)), nil, nil, nil, nil, int64(0), int64(0), nil, nil, nil, nil}
	}
	var sum int64
	var floats, ints []float64
	texts, numbers := map[string]int{}, map[int64]int{}
	for _, s := range samples {
		sum, floats, ints = sum+s.number, append(floats, s.float()), append(ints, float64(s.number))
		texts[s.text()]++
		numbers[s.number]++
	}
	first := slices.MinFunc(samples, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.number, b.number))
	})
	last := slices.MinFunc(samples, func(a, b sample) int {
		if a.time != b.time {
			return cmp.Compare(b.time, a.time)
		}
		return cmp.Compare(a.text(), b.text())
	})
	topNumbers, _ := json.Marshal(naiveTop(numbers, 5))
	return []any{
		int64(len(all)), sum, slices.Max(slices.Collect(maps.Keys(texts))), first.float(), last.text(),
		int64(len(texts)), int64(len(numbers)),
		naiveQuantile(floats, 0.9), naiveQuantile(ints, 0), naiveTop(texts, 3), string(topNumbers),
	}
}

func naiveTop[T cmp.Ordered](counts map[T]int, wanted int) []T {
	values := slices.SortedFunc(maps.Keys(counts), func(a, b T) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return values[:min(wanted, len(values))]
}

func naiveQuantile(values []float64, fraction float64) float64 {
	slices.Sort(values)
	rank := fraction * float64(len(values)-1)
	exact := len(slices.Compact(slices.Clone(values))) <= 4096
	at := func(rank float64) float64 {
		if exact {
			return values[int(rank)]
		}
		mantissa, exponent := math.Frexp(values[int(rank)])
		return math.Ldexp(math.Trunc(512*mantissa)/512, exponent)
	}
	low, high, share := at(rank), at(math.Ceil(rank)), rank-math.Floor(rank)
	return min(max(float64(low*(1-share))+float64(high*share), low), high)
}

func valuesOf(columns []record.Column, row int) (values []any) {
	for _, column := range columns {
		switch {
		case column.IsNull(row):
			values = append(values, nil)
		case column.Type == record.Int:
			values = append(values, column.Ints[row])
		case column.Type == record.Float:
			values = append(values, column.Floats[row])
		case column.Type == record.List:
			var items []string
			for _, item := range column.Items[column.Spans[row].Start:column.Spans[row].End] {
				items = append(items, string(column.Text[item.Start:item.End]))
			}
			values = append(values, items)
		default:
			values = append(values, string(column.Bytes(row)))
		}
	}
	return values
}

// randomSamples makes groups of very different sizes.
func randomSamples(random *rand.Rand) []sample {
	keys, values := int64(1)<<random.IntN(7), int64(2)<<random.IntN(14)
	samples := make([]sample, 1+random.IntN(6000<<random.IntN(2)))
	for i := range samples {
		samples[i] = sample{random.Int64N(1 + random.Int64N(keys)), random.Int64N(500), random.Int64N(values) - values/4}
	}
	return samples
}

func TestAggregatesDoNotDependOnHowTheyAreMerged(t *testing.T) {
	form := everyAggregate()
	for seed := range uint64(25) {
		var arena record.Arena
		random := rand.New(rand.NewPCG(seed, 0))
		samples, groups, holder := randomSamples(random), map[int64][]sample{}, NewTable(form)
		for part := range slices.Chunk(samples, 1+len(samples)/3) {
			// The partials cross a link, and arrive in any order.
			var mail [][]byte
			combiner := NewTable(form)
			for some := range slices.Chunk(part, 1+random.IntN(900)) {
				[]*Table{holder, combiner, combiner}[random.IntN(3)].Merge(liftSamples(form, some, &arena), &arena)
			}
			for partials := range combiner.Drain(&arena) {
				mail = append(mail, partials.Encode(nil))
			}
			for _, at := range random.Perm(len(mail)) {
				partials, _, err := record.Decode(mail[at], &arena)
				if err != nil || !form.Fits(&partials) {
					t.Fatalf("seed %d: partials do not fit: %v", seed, err)
				}
				holder.Merge(&partials, &arena)
			}
			for _, s := range part {
				groups[s.key] = append(groups[s.key], s)
			}
			checkTable(t, form, holder, groups)
		}
	}
}

func checkTable(t *testing.T, form *Form, table *Table, groups map[int64][]sample) {
	t.Helper()
	var arena record.Arena
	concluded, exported := 0, 0
	table.concludeAll(&arena, func(partials *record.Batch) bool {
		results, _ := form.Results(partials, &arena)
		for row, key := range partials.Columns[0].Ints {
			if got, want := valuesOf(results, row), naiveResults(groups[key]); !reflect.DeepEqual(got, want) {
				t.Fatalf("of %d records, got %v, want %v", len(groups[key]), got, want)
			}
		}
		concluded += partials.Rows
		return true
	})
	table.exportAll(&arena, func(partials *record.Batch) bool {
		exported += partials.Rows
		return true
	})
	if concluded != len(groups) || exported != table.Len() {
		t.Fatalf("%d results for %d groups, and %d rows of a table of %d", concluded, len(groups), exported, table.Len())
	}
}

// filledSlots returns a slot for each key of some samples.
func filledSlots(form *Form, random *rand.Rand, arena *record.Arena) (*slots, [][]sample) {
	samples, filled := randomSamples(random), newSlots(form)
	groups, contents := make([]uint32, len(samples)), make([][]sample, 12)
	for row, s := range samples {
		groups[row] = uint32(s.key % 12)
		contents[groups[row]] = append(contents[groups[row]], s)
	}
	filled.resize(len(contents))
	filled.merge(groups, liftSamples(form, samples, arena).Columns, arena)
	return filled, contents
}

func TestFoldingSlotsIsLikeMergingTheirRecords(t *testing.T) {
	form := everyAggregate()
	for seed := range uint64(15) {
		var arena record.Arena
		filled, contents := filledSlots(form, rand.New(rand.NewPCG(seed, 1)), &arena)
		filled.fold([]uint32{11, 1, 11, 11, 11}, []uint32{10, 0, 1, 2, 3})
		want := naiveResults(slices.Concat(slices.Concat(contents[:4]...), contents[10], contents[11]))
		filled.conclude([]uint32{11}, 0, &arena, func(_ []uint32, partials *record.Batch) bool {
			if results, _ := form.Results(partials, &arena); !reflect.DeepEqual(valuesOf(results, 0), want) {
				t.Errorf("seed %d: got %v, want %v", seed, valuesOf(results, 0), want)
			}
			return true
		})
		if filled.release(countFrom(4, make([]uint32, 8))); filled.entries() != 0 {
			t.Errorf("seed %d: %d values outlived their slots", seed, filled.entries())
		}
	}
}

func TestSlidingBagsAreLikeFreshOnes(t *testing.T) {
	const panes, covered = 24, 8
	form := everyAggregate()
	for seed := range uint64(6) {
		var arena record.Arena
		random, filled := rand.New(rand.NewPCG(seed, 3)), newSlots(form)
		contents, entries := make([][]sample, panes), make([]Entry, panes)
		filled.resize(panes)
		for pane := range contents {
			// Values are skewed, and which are frequent drifts.
			for range random.IntN(400 << (seed % 3)) {
				contents[pane] = append(contents[pane], sample{number: int64(pane/3) + random.Int64N(1+random.Int64N(50<<(2*seed)))})
			}
			entries[pane].Slot = uint32(pane)
			groups := slices.Repeat([]uint32{uint32(pane)}, len(contents[pane]))
			filled.merge(groups, liftSamples(form, contents[pane], &arena).Columns, &arena)
		}
		for end := 1; end < panes+covered; end++ {
			first, last := max(end-covered, 0), min(end, panes)
			step := []stride{{enter: entries[min(end-1, last):last], leave: entries[first:max(end-covered+1, 0)]}}
			want, columns := naiveResults(slices.Concat(contents[first:last]...)), arena.Columns(form.width)
			for i, c := range filled.collectors {
				c.slide(step, columns, &arena)
				got, want := valuesOf(columns[c.value:][:1], 0)[0], want[len(want)-len(filled.collectors)+i]
				if !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d, window %d: %s is %v, want %v", seed, end, c.Function, got, want)
				}
			}
		}
		for _, c := range filled.collectors {
			if !reflect.DeepEqual(c.windows[0], window{}) {
				t.Errorf("seed %d: the empty window of %s holds memory", seed, c.Function)
			}
		}
	}
}

func TestAQuantileIsRoundedOnlyIfItHasTooManyDifferentValues(t *testing.T) {
	const records = 10_000
	form := everyAggregate()
	for _, different := range []int64{1, exactValues, exactValues + 1, records} {
		var arena record.Arena
		samples, parts := make([]sample, records), make([]uint32, records)
		for i := range samples {
			// Slot 1 gets so few that only the others can tell it to round.
			samples[i], parts[i] = sample{number: 1_000_001 + int64(i)%different}, uint32(min(i/(records-10), 1))
		}
		filled, holder := newSlots(form), NewTable(form)
		filled.resize(2)
		filled.merge(parts, liftSamples(form, samples, &arena).Columns, &arena)
		want, columns := naiveResults(samples), arena.Columns(form.width)
		for i, c := range filled.collectors {
			c.slide([]stride{{enter: []Entry{{Slot: 1}, {Slot: 0}}}}, columns, &arena)
			got, want := valuesOf(columns[c.value:][:1], 0)[0], want[len(want)-len(filled.collectors)+i]
			if !reflect.DeepEqual(got, want) {
				t.Errorf("a sliding %s of %d values is %v, want %v", c.Function, different, got, want)
			}
		}
		holder.Merge(liftSamples(form, samples[records-10:], &arena), &arena)
		combiner := NewTable(form)
		combiner.Merge(liftSamples(form, samples[:records-10], &arena), &arena)
		for partials := range combiner.Drain(&arena) {
			holder.Merge(partials, &arena)
		}
		checkTable(t, form, holder, map[int64][]sample{0: samples})

		filled.fold([]uint32{1}, []uint32{0})
		filled.conclude([]uint32{1}, 0, &arena, func(_ []uint32, partials *record.Batch) bool {
			if results, _ := form.Results(partials, &arena); !reflect.DeepEqual(valuesOf(results, 0), want) {
				t.Errorf("folding %d values gave %v, want %v", different, valuesOf(results, 0), want)
			}
			return true
		})
	}
}

func TestQuantileKeepsItsBoundInLittleMemory(t *testing.T) {
	var arena record.Arena
	random := rand.New(rand.NewPCG(1, 2))
	values := record.Column{Type: record.Float, Floats: make([]float64, 100_001)}
	for row := range values.Floats {
		values.Floats[row] = math.Exp(random.NormFloat64())
	}
	sorted := slices.Sorted(slices.Values(values.Floats))
	for _, fraction := range []float64{0, 0.25, 0.5, 0.99, 1} {
		form := NewForm(Layout{Aggregates: []Aggregate{{Function: expression.Quantile, Argument: record.Float, Parameter: fraction}}})
		table := NewTable(form)
		table.Merge(&record.Batch{Rows: len(sorted), Columns: form.Lift(nil, []record.Column{values}, nil, &arena)}, &arena)
		table.concludeAll(&arena, func(partials *record.Batch) bool {
			results, _ := form.Results(partials, &arena)
			if got, exact := results[0].Floats[0], sorted[int(fraction*100_000)]; got > exact || got < 0.996*exact || table.Len() > 4000 {
				t.Errorf("quantile %v is %v, not %v, from %d rows", fraction, got, exact, table.Len())
			}
			return true
		})
	}
}

func BenchmarkAggregates(b *testing.B) {
	const rows, batches = 4096, 500
	for _, aggregate := range everyAggregate().Aggregates[3:] {
		for _, keys := range []int64{10, 200_000} {
			b.Run(fmt.Sprint(aggregate.Function, "/", aggregate.Argument, "/", keys, " keys"), func(b *testing.B) {
				form := NewForm(Layout{Keys: []record.Type{record.Int}, Routed: 1, Aggregates: []Aggregate{aggregate}})
				random, samples := rand.New(rand.NewPCG(1, 0)), make([]sample, rows)
				var inputs []*record.Batch
				for batch := range int64(batches) {
					for row := range samples {
						samples[row] = sample{random.Int64N(keys), batch*rows + int64(row), 1 + random.Int64N(100_000)}
					}
					inputs = append(inputs, liftSamples(form, samples, new(record.Arena)))
				}
				for arena := new(record.Arena); b.Loop(); {
					table := NewTable(form)
					for _, partials := range inputs {
						table.Merge(partials, arena)
					}
					table.concludeAll(arena, func(*record.Batch) bool { return true })
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows*batches), "ns/row")
			})
		}
	}
}

// Checkpoints may hold the values of each quantile by themselves, so state has to pass both ways.
func TestQuantilesThatShareTheirValuesAreLikeThoseThatDoNot(t *testing.T) {
	formOf := func(spelling string) *Form {
		layout := Layout{Keys: []record.Type{record.Int}, Routed: 1}
		for _, share := range []float64{0.5, 0.1, 0.99} {
			layout.Aggregates = append(layout.Aggregates,
				Aggregate{Function: expression.Quantile, Argument: record.Int, Parameter: share, Expression: spelling})
		}
		return NewForm(layout)
	}
	var arena record.Arena
	apart, shared, samples := formOf(""), formOf("v"), randomSamples(rand.New(rand.NewPCG(1, 3)))
	var outcomes [][][]any
	for _, way := range [][2]*Form{{apart, apart}, {apart, shared}, {shared, apart}, {shared, shared}} {
		from, to := NewTable(way[0]), NewTable(way[1])
		from.Merge(liftSamples(way[0], samples, &arena), &arena)
		for partials := range from.Drain(&arena) {
			to.Merge(partials, &arena)
		}
		var rows [][]any
		to.concludeAll(&arena, func(partials *record.Batch) bool {
			results, _ := way[1].Results(partials, &arena)
			for row := range partials.Rows {
				rows = append(rows, valuesOf(results, row))
			}
			return true
		})
		if outcomes = append(outcomes, rows); len(rows) == 0 || !reflect.DeepEqual(rows, outcomes[0]) {
			t.Errorf("way %d gives %v, want %v", len(outcomes), rows, outcomes[0])
		}
	}
	if bags := len(newSlots(shared).collectors); bags != 1 {
		t.Errorf("each group has %d bags", bags)
	}
}
