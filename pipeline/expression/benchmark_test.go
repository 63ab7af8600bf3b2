package expression

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// prose has enough rows that the branch predictor cannot learn them.
func prose(rows, wordsPerRow int) record.Column {
	random := rand.New(rand.NewPCG(3, 0))
	vocabulary := strings.Fields("the of and a to in he was that it his her with as had for she not at but " +
		"be my on have him is said me which by so this all from they no were if would or when what there been one " +
		"could very an who them love little themselves something looked nothing before almost certainly house great " +
		"upon about after again never shall should people café")
	column := record.Column{Type: record.String}
	for range rows {
		start := len(column.Text)
		for range wordsPerRow {
			column.Text = append(column.Text, vocabulary[random.IntN(len(vocabulary))]+" "...)
		}
		column.Spans = append(column.Spans, record.Span{Start: uint32(start), End: uint32(len(column.Text) - 1)})
	}
	column.Text = append(column.Text, make([]byte, record.Padding)...)[:len(column.Text)]
	return column
}

func BenchmarkEval(b *testing.B) {
	const rows = 16384
	schema := record.Schema{{Name: "word", Type: record.String}, {Name: "line", Type: record.String}, {Name: "n", Type: record.Int}}
	numbers := record.Column{Type: record.Int}
	for _, n := range rand.New(rand.NewPCG(4, 0)).Perm(rows) {
		numbers.Ints = append(numbers.Ints, int64(n))
	}
	batch := record.Batch{Rows: rows, Columns: []record.Column{prose(rows, 1), prose(rows, 12), numbers}}
	for _, source := range []string{
		`len(word)`, `len(word) > 3`, `word != "the"`, `word == "themselves"`, `word startsWith "s"`, `word endsWith "ing"`,
		`word in ["a", "the", "of", "and", "to", "in", "he", "was", "that", "it"]`, `word contains "e"`, `word < "m"`,
		`line contains "love"`, `line contains "the zebra"`, `n > 5000`, `n > 5000 && n < 9000`, `n > 0.5`, `n * 2 + 1`, `n / 3`,
		`n in [1, 2, 3]`, `n > 8000 ? n : 0`, `word + "s"`,
	} {
		b.Run(source, func(b *testing.B) {
			e, arena := mustCompile(b, source, schema), new(record.Arena)
			b.ReportAllocs()
			for b.Loop() {
				arena.Reset()
				e.Eval(&batch, arena)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
