package statemgr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// spellRows returns each row of a batch, with all that its columns say of it.
func spellRows(batch *record.Batch, arena *record.Arena) (rows []string) {
	for row := range batch.Rows {
		var values []string
		for i := range batch.Columns {
			value := batch.Columns[i].Slice(row, row+1)
			null := value.IsNull(0)
			value.Nulls = nil
			values = append(values, fmt.Sprint(null, value.Clone(arena)))
		}
		rows = append(rows, fmt.Sprint(values))
	}
	return rows
}

// everyType returns a batch with a column of each type, of which one is absent, and numbers of any width.
func everyType(random *rand.Rand, rows, absent int, arena *record.Arena) record.Batch {
	batch := record.Batch{Rows: rows}
	for _, kind := range []record.Type{record.Int, record.Time, record.Float, record.Bool, record.String, record.JSON, record.List} {
		column, shift := record.NewColumn(kind, rows, arena), random.IntN(65)
		if column.Spans != nil {
			column.Text = append(arena.Text(0), "abcdef"...)
		}
		if kind == record.List {
			column.Items = []record.Span{{End: 1}, {Start: 1, End: 1}, {Start: 1, End: 6}, {End: 2}, {Start: 3, End: 4}, {End: 6}}
		}
		for row := range column.Ints {
			column.Ints[row] = int64(random.Uint64()>>shift) + math.MinInt64
		}
		for row := range column.Floats {
			column.Floats[row] = random.NormFloat64()
		}
		for row := range column.Bools {
			column.Bools[row] = random.IntN(2) == 0
		}
		for row := range column.Spans {
			column.Spans[row] = record.Span{Start: random.Uint32N(4), End: 3 + random.Uint32N(4)}
		}
		if random.IntN(3) == 0 {
			column.Nulls = make([]bool, rows)
			column.Nulls[random.IntN(rows)] = true
		}
		batch.Columns = append(batch.Columns, column)
	}
	batch.Columns[absent] = record.Column{}
	return batch
}

func TestPackedPartialsComeBackAsTheyWere(t *testing.T) {
	const columns = 7
	random := rand.New(rand.NewPCG(1, 8))
	var (
		arena     record.Arena
		pieces    []packed
		want, got []string
	)
	for piece := range 10 * columns {
		batch, rows := everyType(random, 20, piece/10, &arena), make([]uint32, 1+random.IntN(20))
		for i := range rows {
			rows[i] = random.Uint32N(20)
		}
		pieces = append(pieces, packed{}.pack(&batch, rows, &arena))
		want = append(want, spellRows(new(batch.Take(rows, &arena)), &arena)...)
	}
	batches := 0
	for batch := range unpack(pieces, columns, &arena) {
		got, batches = append(got, spellRows(batch, &arena)...), batches+1
	}
	if !slices.Equal(got, want) || batches != columns {
		t.Errorf("%d batches have %d rows, which should be the %d that were packed", batches, len(got), len(want))
	}
}

func TestALongPieceIsUnpackedWhereItLies(t *testing.T) {
	const rows, columns = 2000, 7
	var arena record.Arena
	batch := everyType(rand.New(rand.NewPCG(2, 8)), rows, 0, &arena)
	all := countFrom(0, make([]uint32, rows))
	long, short := slices.Grow(packed{}.pack(&batch, all, &arena), record.Padding), packed{}.pack(&batch, all[:3], &arena)
	var got []string
	for part := range unpack([]packed{long, short, long}, columns, &arena) {
		if inPlace := &part.Columns[columns-1].Text[0] == &long[0]; inPlace != (part.Rows == rows) {
			t.Errorf("a batch of %d rows is read in place: %t", part.Rows, inPlace)
		}
		got = append(got, spellRows(part, &arena)...)
	}
	if want := spellRows(&batch, &arena); !slices.Equal(got, slices.Concat(want, want[:3], want)) {
		t.Errorf("the %d rows are not those that were packed", len(got))
	}
}
