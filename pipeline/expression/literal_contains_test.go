package expression

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Rows and literals here are long enough to cross the words of a mask, which the twin's are not.
func TestContainLiteral(t *testing.T) {
	var arena record.Arena
	random := rand.New(rand.NewPCG(5, 0))
	cut := func(size, longest int) record.Span {
		start := random.IntN(size + 1)
		return record.Span{Start: uint32(start), End: uint32(min(start+random.IntN(longest), size))}
	}
	for range 2000 {
		arena.Reset()
		column := record.Column{Type: record.String, Text: arena.Text(random.IntN(600))}
		for i := range column.Text {
			column.Text[i] = "aaab"[random.IntN(4)]
		}
		for range random.IntN(20) {
			column.Spans = append(column.Spans, cut(len(column.Text), 300))
		}
		sought := cut(len(column.Text), 1+random.IntN(2*maxSweptLiteral))
		literal, got := column.Text[sought.Start:sought.End], make([]bool, len(column.Spans))
		containLiteral(got, &column, literal, &arena)
		for row := range got {
			if got[row] != bytes.Contains(column.Bytes(row), literal) {
				t.Fatalf("%q contains %q: got %t", column.Bytes(row), literal, got[row])
			}
		}
	}
}
