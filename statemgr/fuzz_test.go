package statemgr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// FuzzReplay holds that a segment is refused, or gives partials that can be merged and written.
func FuzzReplay(f *testing.F) {
	form := NewForm(Layout{Keys: []record.Type{record.String}, Routed: 1, TracksChanges: true, Aggregates: []Aggregate{
		{Function: expression.Count}, {Function: expression.Avg, Argument: record.Int},
		{Function: expression.Max, Argument: record.String}, {Function: expression.Distinct, Argument: record.String},
	}})
	var seeds record.Arena
	random := rand.New(rand.NewPCG(1, 0))
	texts, numbers := randomKeys(random, record.String, 2, 9, &seeds), randomKeys(random, record.Int, 2, 9, &seeds)
	arguments := []record.Column{{}, numbers, texts, texts}
	lifted := &record.Batch{Rows: 2, Columns: form.Lift([]record.Column{texts}, arguments, nil, &seeds)}
	f.Add(lifted.Encode([]byte{blockWhole}))
	s := &saver{store: inMemory().NewStore(form), journal: inMemory().NewJournal(form), blobs: map[string][]byte{}}
	s.store.Merge(lifted, &seeds)
	s.checkpoint(1, &seeds)
	for _, segment := range s.blobs {
		f.Add(segment)
	}
	all := slices.Repeat([]bool{true}, pipeline.KeyGroups)
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena record.Arena
		restored, formOf, keys := inMemory().NewStore(form), func(*record.Batch) *Form { return form }, map[string]bool{}
		_ = s.ledger.Replay(formOf, Segment{Checkpoint: 1}, data, all, &arena, func(partials *record.Batch, _ []uint16) {
			restored.Merge(partials, &arena)
			for row := range partials.Rows {
				keys[keyText(partials.Columns[:1], row)] = true
			}
		})
		for partials := range restored.Drain(AllShards(), &arena) {
			form.Results(partials, &arena)
			for row := range partials.Rows {
				delete(keys, keyText(partials.Columns[:1], row))
			}
		}
		if len(keys) > 0 {
			t.Fatalf("%v did not come out again", keys)
		}
	})
}

// timetable is a table of which only the dues are asked.
type timetable struct {
	table
	dues []int64
}

func (t timetable) dueOf(key uint32) int64 { return t.dues[key] }

// FuzzPage holds that each row of a spilled page is fetched once, with its due, whichever prints are asked for.
// No page is read by another process than wrote it, so this varies the rows and not the stored bytes.
func FuzzPage(f *testing.F) {
	f.Add([]byte{1, 1, 5, 9}, []byte{7}, []byte{5, 1, 5})
	f.Add(slices.Repeat([]byte{0, 3, 255}, 30), []byte{4, 2, 9, 200}, []byte{255, 4, 0})
	f.Fuzz(func(t *testing.T, stored, dues, asked []byte) {
		if len(stored) == 0 || len(dues) == 0 {
			return
		}
		var (
			arena        record.Arena
			keys, prints []uint32
			from         timetable
		)
		numbers := record.NewColumn(record.Int, len(stored), &arena)
		for row, at := range slices.Sorted(slices.Values(stored)) {
			keys, prints, from.dues = append(keys, uint32(row)), append(prints, uint32(at)), append(from.dues, int64(dues[row%len(dues)]))
			numbers.Ints[row] = int64(row)
		}
		p, value := newPage(nil, &record.Batch{Rows: len(keys), Columns: []record.Column{numbers}}, keys, prints, from)
		for _, at := range asked {
			wanted := func(row uint32) bool { return prints[row] == uint32(at) }
			rows := p.find(value, choice{span: allPrints(), prints: []uint32{uint32(at)}}, &arena)
			if want := slices.DeleteFunc(slices.Clone(keys), func(row uint32) bool { return !wanted(row) }); !slices.Equal(rows, want) {
				t.Fatalf("print %d has the rows %v, want %v", at, rows, want)
			}
			fetched, err := p.decode(value, rows, &arena)
			for i, row := range rows {
				if err != nil || fetched.Columns[0].Ints[i] != int64(row) || p.dueAt(value, row) != from.dues[row] {
					t.Fatalf("row %d came back as %+v: %v", row, fetched, err)
				}
			}
			p.strike(value, rows)
			if keys = slices.DeleteFunc(keys, wanted); len(keys) == 0 {
				return
			}
			if slices.ContainsFunc(keys, func(row uint32) bool { return from.dues[row] < p.earliest }) {
				t.Fatalf("a row is due before %d", p.earliest)
			}
		}
	})
}
