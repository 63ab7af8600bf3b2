package operators

import (
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/experiments/bench"
)

// firstMillis is the time of the first generated record, half an hour before a midnight.
const firstMillis = 1_704_151_800_000

// table is a generated file, with a record on each line.
type table struct {
	name, format string
	// columns are all those of a CSV file, which has no header since Flink cannot skip one.
	columns []string
	// texts and floats are the columns that are not ints.
	texts, floats []string
	generate      func(out io.Writer, random *rand.Rand, sizes Config)
}

func (t table) file() string { return t.name + "." + t.format }

// typeOf returns a column's type in a pipeline and in SQL.
func (t table) typeOf(column string) (ours, sql string) {
	switch {
	case slices.Contains(t.texts, column):
		return "string", "STRING"
	case slices.Contains(t.floats, column):
		return "float", "DOUBLE"
	}
	return "int", "BIGINT"
}

// create writes the table's file, unless it is there. The same sizes always give the same records.
func (t table) create(dir string, sizes Config) error {
	return bench.CreateOnce(filepath.Join(dir, t.file()), func(out io.Writer) error {
		t.generate(out, rand.New(rand.NewPCG(1, uint64(len(t.name)))), sizes)
		return nil
	})
}

// letters returns from least to most random letters.
func letters(random *rand.Rand, least, most int) string {
	text := make([]byte, least+random.IntN(most-least+1))
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
	}
	return string(text)
}

// oneOf picks one of the choices, which are separated by commas.
func oneOf(random *rand.Rand, choices string) string {
	all := strings.Split(choices, ",")
	return all[random.IntN(len(all))]
}
