package statemgr

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// inMemory returns the tenant that has no budget.
func inMemory() *Tenant { return nil }

func countingForm(tracksChanges bool, keys ...record.Type) *Form {
	return NewForm(Layout{
		Keys: keys, Routed: len(keys), Aggregates: []Aggregate{{Name: "n", Function: expression.Count}}, TracksChanges: tracksChanges,
	})
}

// randomKeys draws from so many values of a type. Strings lie on both sides of the length that is packed.
func randomKeys(random *rand.Rand, kind record.Type, rows, values int, arena *record.Arena) record.Column {
	column := record.NewColumn(kind, rows, arena)
	column.Nulls, column.Text = arena.Bools(rows), arena.Text(32 * rows)[:0]
	for row := range rows {
		value := random.IntN(values)
		column.Nulls[row] = random.IntN(20) == 0
		switch kind {
		case record.String:
			start := len(column.Text)
			column.Text = fmt.Append(column.Text, value/20, strings.Repeat("\x00", value%20))
			column.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(column.Text))}
		case record.Float:
			column.Floats[row] = math.Copysign(float64(value), random.Float64()-0.5)
		case record.Bool:
			column.Bools[row] = value%2 == 0
		default:
			column.Ints[row] = int64(value) * -1_000_000_007
		}
	}
	return column
}

func keyText(keys []record.Column, row int) string {
	var parts []any
	for _, column := range keys {
		switch {
		case column.IsNull(row):
			parts = append(parts, nil)
		case column.Type == record.String:
			parts = append(parts, string(column.Bytes(row)))
		case column.Type == record.Float:
			parts = append(parts, column.Floats[row]+0)
		case column.Type == record.Bool:
			parts = append(parts, column.Bools[row])
		default:
			parts = append(parts, column.Ints[row])
		}
	}
	return fmt.Sprintf("%#v", parts)
}

func lift(form *Form, keys []record.Column, rows int, arena *record.Arena) *record.Batch {
	return &record.Batch{Rows: rows, Columns: form.Lift(keys, make([]record.Column, 1), nil, arena)}
}

func counts(t *testing.T, form *Form, batches iter.Seq[*record.Batch], arena *record.Arena) map[string]int64 {
	t.Helper()
	found := map[string]int64{}
	for partials := range batches {
		results, _ := form.Results(partials, arena)
		for row, count := range results[0].Ints {
			key := keyText(partials.Columns[:len(form.Keys)], row)
			if found[key] != 0 {
				t.Fatalf("%s came twice", key)
			}
			found[key] = count
		}
	}
	return found
}

func TestCombiningThenStoringCountsLikeAMap(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		kinds := make([]record.Type, random.IntN(4))
		for i := range kinds {
			kinds[i] = []record.Type{record.String, record.String, record.Int, record.Float, record.Bool}[random.IntN(5)]
		}
		form, values, want := countingForm(false, kinds...), 1<<random.IntN(10), map[string]int64{}
		combiner, store := NewTable(form), inMemory().NewStore(form)
		var arena record.Arena
		for batch := 5; batch >= 0; batch-- {
			rows, keys := 1+random.IntN(400), make([]record.Column, len(kinds))
			for i, kind := range kinds {
				keys[i] = randomKeys(random, kind, rows, values, &arena)
			}
			for row := range rows {
				want[keyText(keys, row)]++
			}
			combiner.Merge(lift(form, keys, rows, &arena), &arena)
			if batch%2 == 0 {
				for partials := range combiner.Drain(&arena) {
					store.Merge(partials, &arena)
				}
			}
			arena.Reset()
		}
		if got := counts(t, form, store.Drain(AllShards(), &arena), &arena); !maps.Equal(got, want) {
			t.Fatalf("seed %d, keys %v: got %d groups, want %d", seed, kinds, len(got), len(want))
		}
		if left := counts(t, form, store.Drain(AllShards(), &arena), &arena); len(left) > 0 {
			t.Fatalf("seed %d: %d groups outlived Drain", seed, len(left))
		}
	}
}

func TestChangesAreYieldedOnceAndMoveWithTheirKeys(t *testing.T) {
	var arena record.Arena
	form := countingForm(true, record.Int)
	from, to := inMemory().NewStore(form), inMemory().NewStore(form)
	add := func(keys ...int64) {
		from.Merge(lift(form, []record.Column{{Type: record.Int, Ints: keys}}, len(keys), &arena), &arena)
	}
	add(1, 2, 2)
	if got := counts(t, form, from.Changes(&arena), &arena); len(got) != 2 {
		t.Fatalf("the first changes are %v", got)
	}
	add(2)
	for partials := range from.Drain(AllShards(), &arena) {
		to.Merge(partials, &arena)
	}
	if got := counts(t, form, to.Changes(&arena), &arena); !maps.Equal(got, map[string]int64{"[]interface {}{2}": 3}) {
		t.Fatalf("the changes after the move are %v", got)
	}
}

func TestMergingKnownKeysDoesNotAllocate(t *testing.T) {
	var keyArena, arena record.Arena
	form, random := countingForm(false, record.String, record.Time), rand.New(rand.NewPCG(1, 0))
	keys := []record.Column{
		randomKeys(random, record.String, 1000, 500, &keyArena), randomKeys(random, record.Time, 1000, 3, &keyArena),
	}
	table, partials := NewTable(form), lift(form, keys, 1000, &keyArena)
	table.Merge(partials, &arena)
	if allocations := testing.AllocsPerRun(10, func() { table.Merge(partials, &arena) }); allocations > 0 {
		t.Errorf("%v allocations a batch", allocations)
	}
}

func BenchmarkMerge(b *testing.B) {
	const rows, batches = 4096, 512
	for _, values := range []int{100, 50_000, 2_000_000} {
		var keyArena, arena record.Arena
		form, random := countingForm(false, record.String), rand.New(rand.NewPCG(1, 0))
		var inputs []*record.Batch
		for range batches {
			keys := []record.Column{randomKeys(random, record.String, rows, values, &keyArena)}
			inputs = append(inputs, lift(form, keys, rows, &keyArena))
		}
		b.Run(fmt.Sprint(values, " keys"), func(b *testing.B) {
			b.ReportAllocs()
			store := inMemory().NewStore(form)
			for i := 0; b.Loop(); i++ {
				store.Merge(inputs[i%batches], &arena)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
