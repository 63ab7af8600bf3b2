package statemgr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// saver is a task that takes checkpoints.
type saver struct {
	store   *Store
	journal *Journal
	ledger  Ledger
	blobs   map[string][]byte
}

func (s *saver) checkpoint(number uint64, arena *record.Arena) (written int) {
	journalled, overflowed := s.journal.Size()
	whole := s.ledger.Choose(s.store.Len(), journalled, overflowed)
	var added []Segment
	for blocks := s.journal.Cut(slices.Values([]*Store{s.store}), whole, arena); len(blocks) > 0; {
		name := fmt.Sprint(number, "-", len(added))
		var rows int
		joined := blocks
		s.blobs[name], rows, blocks, _ = Join(nil, blocks, 10_000) // The account hears of an error.
		for i := range len(joined) - len(blocks) {
			joined[i].Release()
		}
		added, written = append(added, Segment{Blob: name, Checkpoint: number, Rows: rows}), written+rows
	}
	s.ledger = s.ledger.With(number, whole, added)
	return written
}

func (s *saver) restore(t *testing.T, arena *record.Arena) (restored *Store, rows int) {
	t.Helper()
	restored, all := s.store.tenant.NewStore(s.store.form), slices.Repeat([]bool{true}, pipeline.KeyGroups)
	formOf := func(*record.Batch) *Form { return s.store.form }
	for _, segment := range s.ledger.Segments {
		rows += segment.Rows
		if err := s.ledger.Replay(formOf, segment, s.blobs[segment.Blob], all, arena, func(partials *record.Batch, _ []uint16) {
			restored.Merge(partials, arena)
		}); err != nil {
			t.Fatal(err)
		}
	}
	return restored, rows
}

func TestALedgerRebuildsTheStateAndWhatIsUnwritten(t *testing.T) {
	const keys = 12_000
	var arena record.Arena
	form, random := countingForm(true, record.Int), rand.New(rand.NewPCG(1, 0))
	s := &saver{store: inMemory().NewStore(form), journal: inMemory().NewJournal(form), blobs: map[string][]byte{}}
	want, unwritten := map[string]int64{}, map[string]int64{}
	for number := uint64(1); number <= 200; number++ {
		rows := []int{5, 5, 300, 2 * directRows}[random.IntN(4)]
		if number == 1 || number == 98 {
			rows = 2 * fullGroups
		}
		columns := []record.Column{randomKeys(random, record.Int, rows, keys, &arena)}
		partials := lift(form, columns, rows, &arena)
		s.journal.Add(partials, &arena)
		s.store.Merge(partials, &arena)
		for row := range rows {
			key := keyText(columns, row)
			want[key]++
			unwritten[key] = want[key]
		}
		if number%3 == 1 {
			counts(t, form, s.store.Changes(&arena), &arena)
			clear(unwritten)
		}
		// A round that changes everything has the next one give up its journal.
		givenUp := s.journal.overflowed
		if givenUp != (number == 2 || number == 99) {
			t.Fatalf("checkpoint %d: overflowed is %t", number, givenUp)
		}
		if written := s.checkpoint(number, &arena); !givenUp && written > 4*rows+len(unwritten)+keys/20 {
			t.Fatalf("checkpoint %d wrote %d rows for %d changes", number, written, rows)
		}
		if number%20 == 0 {
			restored, stored := s.restore(t, &arena)
			changes := counts(t, form, restored.Changes(&arena), &arena)
			got := counts(t, form, restored.Drain(AllShards(), &arena), &arena)
			if !maps.Equal(got, want) || !maps.Equal(changes, unwritten) {
				t.Fatalf("checkpoint %d gave %d of %d keys and %d of %d changes", number, len(got), len(want), len(changes), len(unwritten))
			}
			if stored > 5*keys {
				t.Fatalf("checkpoint %d needs %d rows for %d keys", number, stored, keys)
			}
		}
		arena.Reset()
	}
}

func TestAJournalThatIsForgoneHasEverythingSavedOnce(t *testing.T) {
	const rows = 2 * smallRows
	var arena record.Arena
	form := NewForm(Layout{Keys: []record.Type{record.Int}, Routed: 1, Aggregates: []Aggregate{{Function: expression.Count}}})
	partials := lift(form, []record.Column{record.Zeros(record.Int, rows, &arena)}, rows, &arena)
	store, journal := inMemory().NewStore(form), inMemory().NewJournal(form)
	journal.Forgo()
	journal.Add(partials, &arena)
	store.Merge(partials, &arena)
	recorded, missing := journal.Size()
	whole := new(Ledger).Choose(10*rows, recorded, missing)
	if whole != AllShards() || journal.size > 0 {
		t.Fatalf("it holds %d bytes, and has shards %v saved", journal.size, whole)
	}
	journal.Cut(slices.Values([]*Store{store}), whole, &arena)
	journal.Add(partials, &arena)
	if recorded, missing = journal.Size(); recorded != rows || missing {
		t.Errorf("after the cut it has %d rows, and lacks some: %t", recorded, missing)
	}
}
