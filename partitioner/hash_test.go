package partitioner

import (
	"math"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func texts(values ...string) record.Column {
	column := record.Column{Type: record.String}
	for _, value := range values {
		start := len(column.Text)
		column.Text = append(column.Text, value...)
		column.Spans = append(column.Spans, record.Span{Start: uint32(start), End: uint32(len(column.Text))})
	}
	return column
}

func ints(values ...int64) record.Column { return record.Column{Type: record.Int, Ints: values} }

func hashed(rows int, keys ...record.Column) []uint64 {
	hashes := slices.Repeat([]uint64{1}, rows)
	HashKeys(keys, hashes)
	return hashes
}

// Stored state is laid out by these values. Changing one breaks every checkpoint.
func TestHashesAreStable(t *testing.T) {
	for name, test := range map[string]struct {
		keys  []record.Column
		hash  uint64
		group int
	}{
		"no key": {nil, 0, 0},
		"empty":  {[]record.Column{texts("")}, 0x2d06800538d394c2, 0x2d0},
		"string": {[]record.Column{texts("the")}, 0xcb1283631cf33d7d, 0xcb1},
		"int":    {[]record.Column{ints(0)}, 0xe220a8397b1dcdaf, 0xe22},
		"time":   {[]record.Column{{Type: record.Time, Ints: []int64{-1}}}, 0xe4d971771b652c20, 0xe4d},
		"float":  {[]record.Column{{Type: record.Float, Floats: []float64{1.5}}}, 0xd6dab18e1392608a, 0xd6d},
		"bool":   {[]record.Column{{Type: record.Bool, Bools: []bool{true}}}, 0x910a2dec89025cc1, 0x910},
		"null":   {[]record.Column{{Type: record.Int, Ints: []int64{7}, Nulls: []bool{true}}}, 0x6a09e667f3bcc909, 0x6a0},
		"pair":   {[]record.Column{texts("the"), ints(7)}, 0x806e4f2d1d4fa03a, 0x806},
	} {
		if hash := hashed(1, test.keys...)[0]; hash != test.hash || GroupOf(hash) != test.group {
			t.Errorf("%s: hash %#x, group %#x", name, hash, GroupOf(hash))
		}
	}
}

func TestEqualKeysHashAlike(t *testing.T) {
	nulls := texts("a", "b")
	nulls.Nulls = []bool{true, true}
	for name, column := range map[string]record.Column{
		"zeros": {Type: record.Float, Floats: []float64{0, math.Copysign(0, -1)}},
		"nulls": nulls,
	} {
		if hashes := hashed(2, column); hashes[0] != hashes[1] {
			t.Errorf("%s: %#x", name, hashes)
		}
	}
}

func TestCompoundKeysAreDistinctAndEven(t *testing.T) {
	const side = 300
	first, second := ints(), ints()
	for row := range int64(side * side) {
		first.Ints, second.Ints = append(first.Ints, row/side), append(second.Ints, row%side)
		second.Nulls = append(second.Nulls, row%side == side-1)
	}
	hashes := hashed(side*side, first, second)
	groups := make([]int, pipeline.KeyGroups)
	for row, hash := range hashes {
		if alone := hashed(1, first.Slice(row, row+1), second.Slice(row, row+1))[0]; alone != hash {
			t.Fatalf("row %d hashes to %#x in the batch and to %#x alone", row, hash, alone)
		}
		groups[GroupOf(hash)]++
	}
	if slices.Min(groups) < 4 || slices.Max(groups) > 48 {
		t.Errorf("groups hold %d to %d keys, around a mean of 22", slices.Min(groups), slices.Max(groups))
	}
	if slices.Sort(hashes); len(slices.Compact(hashes)) != side*side {
		t.Error("two keys share a hash")
	}
}
