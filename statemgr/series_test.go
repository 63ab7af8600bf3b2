package statemgr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// lateWindows counts records in windows, which are numbered. A record is for any of those that are open.
type lateWindows struct {
	store    *Store
	random   *rand.Rand
	arena    record.Arena
	now      int64
	lateness int64
}

type keyedWindow struct{ key, window int64 }

func newLateWindows(lateness int64) *lateWindows {
	form := NewForm(Layout{
		Keys: []record.Type{record.Int, record.Time}, Routed: 1, Series: &SeriesLayout{},
		Aggregates: []Aggregate{{Function: expression.Count}},
	})
	return &lateWindows{store: inMemory().NewStore(form), random: rand.New(rand.NewPCG(1, 2)), lateness: lateness}
}

// step adds records of so many keys, and closes the oldest window. It tells of each record, and of each key in that window.
func (w *lateWindows) step(keys, rows int, added func(keyedWindow), closed func(keyedWindow, int64)) {
	defer w.arena.Reset()
	columns := []record.Column{record.NewColumn(record.Int, rows, &w.arena), record.NewColumn(record.Time, rows, &w.arena)}
	for row := range rows {
		of := keyedWindow{int64(w.random.IntN(keys)), w.now + w.random.Int64N(w.lateness)}
		columns[0].Ints[row], columns[1].Ints[row] = of.key, of.window
		added(of)
	}
	w.store.Merge(lift(w.store.form, columns, rows, &w.arena), &w.arena)
	w.now++
	for series, due := range w.store.Due(w.now, &w.arena) {
		for row, key := range due {
			windows, name := series.Entries(key, 0), series.Keys(due[row:row+1], &w.arena)[0].Ints[0]
			count := Before(windows, w.now)
			for _, window := range windows[:count] {
				closed(keyedWindow{name, window.At}, series.Peek(0, []uint32{window.Slot}, &w.arena)[0])
			}
			if series.Drop(key, 0, count); count < len(windows) {
				series.Wake(key, windows[count].At)
			}
		}
	}
}

func TestEachWindowClosesOnceWithAllItsLateRecords(t *testing.T) {
	for _, rows := range []int{2, 10, 200} {
		w, want, got := newLateWindows(100), map[keyedWindow]int64{}, map[keyedWindow]int64{}
		for range 500 {
			w.step(5, rows, func(of keyedWindow) { want[of]++ }, func(of keyedWindow, count int64) { got[of] = count })
		}
		if maps.DeleteFunc(want, func(of keyedWindow, _ int64) bool { return of.window >= w.now }); !maps.Equal(got, want) {
			t.Errorf("with %d records a window, the counts of %d windows differ from those of the %d wanted", rows, len(got), len(want))
		}
	}
}

func BenchmarkAWindowUnderLongLateness(b *testing.B) {
	const keys, rows = 100, 400
	for _, lateness := range []int64{3, 360, 3600} {
		b.Run(fmt.Sprint(lateness), func(b *testing.B) {
			w := newLateWindows(lateness)
			step := func() { w.step(keys, rows, func(keyedWindow) {}, func(keyedWindow, int64) {}) }
			for range lateness {
				step()
			}
			for b.Loop() {
				step()
			}
		})
	}
}
