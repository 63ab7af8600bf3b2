package statemgr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// shardedStore returns a store that has a backlog from its first row on.
func shardedStore(tenant *Tenant, form *Form) *Store {
	store := tenant.NewStore(form)
	store.shards = make([]*shard, Shards/form.TableShards())
	return store
}

// disturb does what has a store merge its backlog, or nothing.
func disturb(random *rand.Rand, store *Store, arena *record.Arena) {
	switch random.IntN(12) {
	case 0:
		for moved := range store.Drain(Range{From: 64, To: 128}, arena) {
			store.Merge(moved, arena)
		}
	case 1:
		store.tenant.asked.Store(1 << random.IntN(20))
		store.tenant.Attend(arena)
	}
}

func TestPartialsThatWaitGiveTheSameResults(t *testing.T) {
	layout := Layout{Keys: []record.Type{record.String, record.Int}, Routed: 2, Aggregates: []Aggregate{
		{Function: expression.Count}, {Function: expression.Max, Argument: record.String},
		{Function: expression.Distinct, Argument: record.String}, {Function: expression.Top, Argument: record.String, Parameter: 3},
	}}
	plain := NewForm(layout)
	layout.Coarse = true
	form := NewForm(layout)
	for seed := range uint64(8) {
		random, tenant := rand.New(rand.NewPCG(seed, 6)), openAccount(t, 1<<30).NewTenant(func() {})
		store, twin, waited := shardedStore(tenant, form), inMemory().NewStore(plain), 0
		var arena record.Arena
		for range 10 {
			rows := 1 + random.IntN(500)
			keys := []record.Column{randomKeys(random, record.String, rows, 300, &arena), randomKeys(random, record.Int, rows, 3, &arena)}
			values := randomKeys(random, record.String, rows, 50, &arena)
			partials := &record.Batch{Rows: rows, Columns: form.Lift(keys, []record.Column{{}, values, values, values}, nil, &arena)}
			twin.Merge(partials, &arena)
			store.Merge(partials, &arena)
			waited = max(waited, store.backlog.rows)
			disturb(random, store, &arena)
			arena.Reset()
		}
		if !maps.Equal(results(t, form, store.Conclude(&arena), &arena), results(t, plain, twin.Conclude(&arena), &arena)) {
			t.Errorf("seed %d: the results differ", seed)
		}
		if expectEmpty(t, tenant); waited == 0 {
			t.Errorf("seed %d: no partial waited", seed)
		}
	}
}

func TestABacklogOfKeysThatRepeatStaysSmall(t *testing.T) {
	const rows = 4096
	var keyArena, arena record.Arena
	form := NewForm(Layout{
		Keys: []record.Type{record.Int}, Routed: 1, Coarse: true, Aggregates: []Aggregate{{Function: expression.Count}},
	})
	keys := record.Column{Type: record.Int, Ints: make([]int64, rows)}
	for row := range keys.Ints {
		keys.Ints[row] = int64(row)
	}
	store, partials := shardedStore(nil, form), lift(form, []record.Column{keys}, rows, &keyArena)
	const laps = 3 * leastBacklogBytes / (8 * rows)
	for range laps {
		if store.Merge(partials, &arena); store.backlog.size > leastBacklogBytes*3/2 {
			t.Fatalf("%d bytes wait for %d keys", store.backlog.size, rows)
		}
	}
	found := counts(t, form, store.Conclude(&arena), &arena)
	if got := slices.Compact(slices.Collect(maps.Values(found))); len(found) != rows || !slices.Equal(got, []int64{laps}) {
		t.Errorf("%d keys have the counts %v", len(found), got)
	}
}

func TestAJoinKeepsEveryRecordThatHasAPartner(t *testing.T) {
	sides := [][]record.Type{{record.String}, {record.String}}
	form := NewRecordForm([]record.Type{record.Int}, sides, SeriesLayout{Pairs: true}, true)
	for seed := range uint64(8) {
		random, tenant := rand.New(rand.NewPCG(seed, 7)), openAccount(t, 1<<30).NewTenant(func() {})
		store, want, got := shardedStore(tenant, form), map[string][2][]string{}, map[string][2][]string{}
		note := func(into map[string][2][]string, side int, key, value string) {
			records := into[key]
			records[side] = append(records[side], value)
			slices.Sort(records[side])
			into[key] = records
		}
		var arena record.Arena
		for range 10 {
			side, rows := random.IntN(2), 1+random.IntN(300)
			keys := []record.Column{randomKeys(random, record.Int, rows, 1000, &arena), record.Zeros(record.Time, rows, &arena)}
			values := []record.Column{randomKeys(random, record.String, rows, 1000, &arena)}
			keys[0].Nulls = nil
			for row := range rows {
				note(want, side, keyText(keys[:1], row), keyText(values, row))
			}
			store.Merge(&record.Batch{Rows: rows, Columns: form.LiftRecords(side, keys, values, &arena)}, &arena)
			disturb(random, store, &arena)
		}
		for series, keys := range store.Due(End, &arena) {
			for row, key := range keys {
				for side := range sides {
					for _, entry := range series.Entries(key, side) {
						value := series.Values(side, 0, []uint32{entry.Slot}, &arena)
						note(got, side, keyText(series.Keys(keys[row:row+1], &arena), 0), keyText([]record.Column{value}, 0))
					}
				}
			}
		}
		unpaired := func(_ string, records [2][]string) bool { return records[0] == nil || records[1] == nil }
		maps.DeleteFunc(want, unpaired)
		if maps.DeleteFunc(got, unpaired); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: the pairs of %d keys differ from those of the %d that have some", seed, len(got), len(want))
		}
		expectEmpty(t, tenant)
	}
}

func TestABufferJoinsBatchesWithListsAndWithOrWithoutNulls(t *testing.T) {
	lists := record.Column{
		Type: record.List, Text: []byte("abc"), Items: []record.Span{{End: 1}, {Start: 1, End: 3}},
		Spans: []record.Span{{Start: 1, End: 2}, {End: 2}},
	}
	var buffer Buffer
	for range 2 {
		for _, nulls := range [][]bool{nil, {true, false}, nil} {
			lists.Nulls = nulls
			buffer.Add(&record.Batch{Rows: 2, Columns: []record.Column{{}, lists}})
		}
		var got []string
		column := &buffer.Batch().Columns[1]
		for row, list := range column.Spans {
			words := []string{fmt.Sprint(column.IsNull(row))}
			for _, item := range column.Items[list.Start:list.End] {
				words = append(words, string(column.Text[item.Start:item.End]))
			}
			got = append(got, strings.Join(words, " "))
		}
		if !slices.Equal(got, []string{"false bc", "false a bc", "true bc", "false a bc", "false bc", "false a bc"}) {
			t.Errorf("the buffer holds %q", got)
		}
		if buffer.Takes(&record.Batch{Rows: 2, Columns: []record.Column{lists, {}}}) {
			t.Error("it takes other columns")
		}
		buffer.Reset()
	}
}
