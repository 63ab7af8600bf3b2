package statemgr

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// openAccount returns an account whose tenants have an eighth of so many bytes.
func openAccount(t *testing.T, bytes int64) *Account {
	t.Helper()
	budget := NewBudget(bytes, t.TempDir())
	job, end := context.WithCancelCause(context.Background())
	t.Cleanup(func() {
		if err := context.Cause(job); err != nil {
			t.Error(err)
		}
		end(nil)
		budget.Close()
	})
	return budget.Open(job, end)
}

func expectEmpty(t *testing.T, tenant *Tenant) {
	t.Helper()
	if memory, disk := tenant.Bytes(); memory != 0 || disk != 0 {
		t.Errorf("%d bytes are left in memory and %d on disk", memory, disk)
	}
}

// results returns the text of each group's results.
func results(t *testing.T, form *Form, batches iter.Seq[*record.Batch], arena *record.Arena) map[string]string {
	t.Helper()
	found := map[string]string{}
	for partials := range batches {
		columns, _ := form.Results(partials, arena)
		for row := range partials.Rows {
			key := keyText(partials.Columns[:len(form.Keys)], row)
			if found[key] != "" {
				t.Fatalf("%s came twice", key)
			}
			top := &columns[len(columns)-1]
			found[key] = keyText(columns[:len(columns)-1], row)
			for _, item := range top.Items[top.Spans[row].Start:top.Spans[row].End] {
				found[key] += " " + string(top.Text[item.Start:item.End])
			}
		}
	}
	return found
}

func TestASpilledStoreIsLikeOneInMemory(t *testing.T) {
	for seed := range uint64(6) {
		random, tracks := rand.New(rand.NewPCG(seed, 5)), seed%2 == 0
		kinds := []record.Type{record.String, record.Int}[:(seed/2+1)%3]
		form := NewForm(Layout{Keys: kinds, Routed: len(kinds), TracksChanges: tracks, Coarse: !tracks, Aggregates: []Aggregate{
			{Function: expression.Count}, {Function: expression.Max, Argument: record.String},
			{Function: expression.Distinct, Argument: record.String}, {Function: expression.Top, Argument: record.String, Parameter: 3},
		}})
		tenant := openAccount(t, 256<<10<<random.IntN(3)).NewTenant(func() {})
		twin := inMemory().NewStore(form)
		s := &saver{store: tenant.NewStore(form), journal: tenant.NewJournal(form), blobs: map[string][]byte{}}
		var (
			arena   record.Arena
			spilled int64
		)
		for step := range uint64(14) {
			rows, keys := 1+random.IntN(500), make([]record.Column, len(kinds))
			for i, kind := range kinds {
				keys[i] = randomKeys(random, kind, rows, []int{1000, 3}[i], &arena)
			}
			values := randomKeys(random, record.String, rows, 5000, &arena)
			partials := &record.Batch{Rows: rows, Columns: form.Lift(keys, []record.Column{{}, values, values, values}, nil, &arena)}
			twin.Merge(partials, &arena)
			s.journal.Add(partials, &arena)
			s.store.Merge(partials, &arena)
			_, disk := tenant.Bytes()
			spilled = max(spilled, disk)
			switch action := random.IntN(5); {
			case action == 0:
				for moved := range s.store.Drain(Range{From: 64, To: 128}, &arena) {
					s.store.Merge(moved, &arena)
				}
			case action == 1:
				s.checkpoint(step+1, &arena)
				restored, _ := s.restore(t, &arena)
				s.store.Clear()
				s.store = restored
			case action == 2 && tracks:
				if !maps.Equal(results(t, form, s.store.Changes(&arena), &arena), results(t, form, twin.Changes(&arena), &arena)) {
					t.Fatalf("seed %d, step %d: the changes differ", seed, step)
				}
			}
			arena.Reset()
		}
		if !maps.Equal(results(t, form, s.store.Conclude(&arena), &arena), results(t, form, twin.Conclude(&arena), &arena)) {
			t.Fatalf("seed %d: the results differ", seed)
		}
		if s.journal.Clear(); spilled == 0 {
			t.Errorf("seed %d: nothing was spilled", seed)
		}
		expectEmpty(t, tenant)
	}
}

// expire drops the rows that are older than lifetime, and returns how many each key had when it lost any.
func expire(store *Store, frontier, lifetime int64, arena *record.Arena) map[string]int {
	had := map[string]int{}
	for series, keys := range store.Due(frontier, arena) {
		names := series.Keys(keys, arena)
		for row, key := range keys {
			entries := series.Entries(key, 0)
			expired := Before(entries, frontier-lifetime)
			if expired > 0 {
				had[keyText(names, row)] += len(entries)
			}
			if series.Drop(key, 0, expired); expired < len(entries) {
				series.Wake(key, entries[expired].At+lifetime)
			}
		}
	}
	return had
}

func TestASpilledKeyHasAllItsRowsAtItsTurnAndLeavesTheDiskWhenTheyExpire(t *testing.T) {
	const steps, lifetime, tick = 18, 12_000, 1000
	for seed := range uint64(4) {
		random, arena := rand.New(rand.NewPCG(seed, 6)), new(record.Arena)
		form := NewRecordForm([]record.Type{record.String}, [][]record.Type{{record.String}}, SeriesLayout{Eager: seed%2 == 0}, false)
		tenant := openAccount(t, 256<<10<<(seed/2*3)).NewTenant(func() {})
		twin, store, spilled := inMemory().NewStore(form), tenant.NewStore(form), int64(0)
		for step := range int64(steps + lifetime/tick + 1) {
			if rows := 1 + random.IntN(600); step < steps {
				times := record.NewColumn(record.Time, rows, arena)
				for row := range rows {
					times.Ints[row] = step*tick + random.Int64N(tick)
				}
				keys := []record.Column{randomKeys(random, record.String, rows, 3000, arena), times}
				partials := &record.Batch{Rows: rows, Columns: form.LiftRecords(0, keys, keys[:1], arena)}
				twin.Merge(partials, arena)
				store.Merge(partials, arena)
			}
			if !maps.Equal(expire(store, step*tick, lifetime, arena), expire(twin, step*tick, lifetime, arena)) {
				t.Fatalf("seed %d, step %d: other rows expired", seed, step)
			}
			if store.Len() != twin.Len() {
				t.Fatalf("seed %d, step %d: it has %d rows, and not %d", seed, step, store.Len(), twin.Len())
			}
			_, disk := tenant.Bytes()
			spilled = max(spilled, disk)
			arena.Reset()
		}
		if _, disk := tenant.Bytes(); spilled == 0 || disk > 0 {
			t.Errorf("seed %d: %d of %d bytes are still on disk", seed, disk, spilled)
		}
	}
}

func numberedKeys(form *Form, from, count int, arena *record.Arena) *record.Batch {
	keys := record.NewColumn(record.Int, count, arena)
	for row := range keys.Ints {
		keys.Ints[row] = int64(from + row)
	}
	return lift(form, []record.Column{keys}, count, arena)
}

func TestStateStaysWithinItsRoomAndLeavesInPortions(t *testing.T) {
	const room, keys, rows = 1 << 20, 400_000, 2000
	var arena record.Arena
	form, tenant := countingForm(false, record.Int), openAccount(t, 8*room).NewTenant(func() {})
	store := tenant.NewStore(form)
	for from := 0; from < keys; from += rows {
		store.Merge(numberedKeys(form, from, rows, &arena), &arena)
		if memory, _ := tenant.Bytes(); memory > room*5/4 {
			t.Fatalf("%d keys take %d bytes", from, memory)
		}
		arena.Reset()
	}
	var (
		departure Departure
		left      int
	)
	for store.Leave(AllShards(), &departure, &arena); !departure.Done(); {
		bytes := 0
		for partials := range departure.Portion(&arena) {
			bytes, left = bytes+partials.Size(), left+partials.Rows
		}
		if bytes > room/2 {
			t.Fatalf("a portion has %d bytes", bytes)
		}
	}
	if expectEmpty(t, tenant); left != keys {
		t.Errorf("%d keys left", left)
	}
}

func TestACutOfSpilledStateLeavesLittleInMemory(t *testing.T) {
	const room, rows = 1 << 20, 2000
	var arena record.Arena
	form, tenant := countingForm(true, record.Int), openAccount(t, 8*room).NewTenant(func() {})
	store, journal := tenant.NewStore(form), tenant.NewJournal(form)
	for from := 0; tenant.spilled.Load() == 0; from += rows {
		store.Merge(numberedKeys(form, from, rows, &arena), &arena)
	}
	tenant.asked.Store(room)
	tenant.Attend(&arena)
	for journal.inMemory < room/2 {
		journal.Add(numberedKeys(form, 0, rows, &arena), &arena)
	}
	for _, block := range journal.Cut(slices.Values([]*Store{store}), Range{}, &arena) {
		if block.data != nil {
			t.Fatal("a block is in memory, where nothing counts it")
		}
	}
}

func TestADepartureThatCannotBeReadEndsWithItsJob(t *testing.T) {
	var (
		arena     record.Arena
		departure Departure
	)
	job, end := context.WithCancelCause(t.Context())
	defer end(nil)
	form, budget := countingForm(false, record.Int), NewBudget(64<<10, t.TempDir())
	store := budget.Open(job, end).NewTenant(func() {}).NewStore(form)
	store.Merge(numberedKeys(form, 0, 2000, &arena), &arena)
	store.Leave(AllShards(), &departure, &arena)
	budget.Close()
	for range departure.Portion(&arena) {
		t.Error("it read from a disk that is closed")
	}
	if !departure.Done() || job.Err() == nil {
		t.Errorf("done: %t, and the job's error is %v", departure.Done(), job.Err())
	}
}

func TestAModestTenantIsNotAskedToSpillEvenIfItIsIdle(t *testing.T) {
	const room, rows = 1 << 20, 2000
	var arena record.Arena
	form, account := countingForm(true, record.Int), openAccount(t, 8*room)
	idle, busy := account.NewTenant(func() {}), account.NewTenant(func() {})
	idle.NewStore(form).Merge(numberedKeys(form, 0, 1000, &arena), &arena)
	large := busy.NewStore(form)
	for from := 0; busy.spilled.Load() == 0; from += rows {
		busy.Arrive(time.Now())
		large.Merge(numberedKeys(form, from, rows, &arena), &arena)
	}
	if idle.declared.Load() == 0 || idle.asked.Load() > 0 {
		t.Errorf("it holds %d bytes, and is asked for %d", idle.declared.Load(), idle.asked.Load())
	}
}

func TestOneKeyMayHaveMoreValuesThanFitInMemory(t *testing.T) {
	const room, values, rows = 1 << 20, 300_000, 2000
	var arena record.Arena
	form := NewForm(Layout{Coarse: true, Aggregates: []Aggregate{{Function: expression.Distinct, Argument: record.Int}}})
	tenant := openAccount(t, 8*room).NewTenant(func() {})
	store := tenant.NewStore(form)
	for from := 0; from < 2*values; from += rows {
		numbers := numberedKeys(countingForm(false, record.Int), from%values, rows, &arena).Columns[:1]
		store.Merge(&record.Batch{Rows: rows, Columns: form.Lift(nil, numbers, nil, &arena)}, &arena)
		arena.Reset()
	}
	var got []int64
	for partials := range store.Conclude(&arena) {
		columns, _ := form.Results(partials, &arena)
		got = append(got, columns[0].Ints...)
		if memory, _ := tenant.Bytes(); memory > room {
			t.Errorf("the result took %d bytes", memory)
		}
	}
	if expectEmpty(t, tenant); !slices.Equal(got, []int64{values}) {
		t.Errorf("it counted %v", got)
	}
}

func TestAnIdleTenantSpillsFirstAndIsBackBeforeItsNextInput(t *testing.T) {
	const room, period = 1 << 20, time.Minute
	form, account := countingForm(true, record.Int), openAccount(t, 8*room)
	account.budget.portions = 2
	// Pebble's goroutines have to start outside the bubble.
	account.create(account.NewTenant(nil)).release()
	synctest.Test(t, func(t *testing.T) {
		var arena record.Arena
		idle, busy := account.NewTenant(func() {}), account.NewTenant(func() {})
		small, large := idle.NewStore(form), busy.NewStore(form)
		for range 3 {
			time.Sleep(period)
			idle.Arrive(time.Now())
			small.Merge(numberedKeys(form, 0, 5000, &arena), &arena)
		}
		time.Sleep(period / 2)
		busy.Arrive(time.Now())
		for from := 0; idle.asked.Load() == 0; from += 100 {
			large.Merge(numberedKeys(form, from, 100, &arena), &arena)
		}
		idle.Attend(&arena)
		if memory, disk := idle.Bytes(); memory > 0 || disk == 0 {
			t.Fatalf("when idle, it has %d bytes in memory and %d on disk", memory, disk)
		}
		time.Sleep(period/2 - time.Millisecond)
		idle.Attend(&arena)
		if _, disk := idle.Bytes(); disk > 0 {
			t.Errorf("just before its input, it has %d bytes on disk", disk)
		}
		got := slices.Compact(slices.Collect(maps.Values(counts(t, form, small.Changes(&arena), &arena))))
		if fmt.Sprint(got) != "[3]" {
			t.Errorf("its counts are %v", got)
		}
	})
}
