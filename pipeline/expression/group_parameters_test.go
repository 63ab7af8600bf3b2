package expression

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// reworded returns source with some of its literals replaced by others.
func (g inventor) reworded(literals *regexp.Regexp, source string) string {
	return literals.ReplaceAllStringFunc(source, func(old string) string {
		switch _, err := strconv.Atoi(old); {
		case old[0] == '$' || g.IntN(2) == 0:
			return old
		case old[0] == '"':
			return oneOf(g, g.literal(record.String), g.literal(record.Time)).source
		case err == nil:
			return oneOf(g, "0", "1", "2", "-3", "7", "0x10", "1_000", "3037000500", "-4294967296")
		default:
			return oneOf(g, "0.0", "-0.0", "0.5", "-2.5", "3.0", "1e-308")
		}
	})
}

// kin returns an expression and some others that have its shape, with the literals of each.
func (g inventor) kin(literals *regexp.Regexp, first string, open *Parameters) (sources []string, bound [][]record.Literal) {
	var (
		wording  Wording
		firstKey []byte
	)
	for source, tries := first, 0; tries < 8 && wording.Read(source); source, tries = g.reworded(literals, first), tries+1 {
		slots, key := make([]record.Literal, open.End()), wording.AppendOutline(nil)
		if firstKey != nil && !bytes.HasPrefix(firstKey, key) {
			continue
		}
		key, valid := open.Bind(&wording, slots, key)
		if firstKey == nil {
			firstKey = key
		}
		if valid && bytes.Equal(key, firstKey) {
			sources, bound = append(sources, source), append(bound, slots)
		}
	}
	return sources, bound
}

func TestAnOpenExpressionGivesEachMemberItsOwnResult(t *testing.T) {
	literals := regexp.MustCompile(`\$env\["\w+"\]|"(\\.|[^"\\])*"|-?\b\d+(\.\d+)?(e[+-]\d+)?\b`)
	schema, served := slices.Insert(testSchema(), 0, record.MemberField()), 0
	for seed := range uint64(600) {
		g := inventor{rand.New(rand.NewPCG(seed, 8))}
		first := g.expression(g.anyType(), 1+g.IntN(3)).source
		open := mustCompile(t, first, schema)
		parameters := open.Open(2)

		batch := g.batch(24)
		var sources []string
		sources, batch.Literals = g.kin(literals, first, parameters)
		members := record.Column{Type: record.Int}
		for range batch.Rows {
			members.Ints = append(members.Ints, g.Int64N(int64(len(sources))))
		}
		batch.Columns = slices.Insert(batch.Columns, 0, members)

		got := outcomes(open, batch)
		for member, source := range sources {
			for row, want := range outcomes(mustCompile(t, source, schema), batch) {
				if members.Ints[row] == int64(member) && !reflect.DeepEqual(got[row], want) {
					t.Fatalf("seed %d: %s as %s gives %v in row %d, and alone %v", seed, source, open, got[row], row, want)
				}
			}
			served += int(bit(source != first))
		}
	}
	if served < 300 {
		t.Errorf("only %d members had literals of their own", served)
	}
}

// outcomes returns each row's value, or the whole reason why it has none.
func outcomes(e *Expression, batch *record.Batch) []any {
	column, failures := e.Eval(batch, new(record.Arena))
	values := make([]any, batch.Rows)
	for row := range values {
		values[row] = valueAt(&column, row)
	}
	for _, failed := range failures {
		values[failed.Row] = failure(failed.Reason)
	}
	return values
}

func TestWhatStaysInAShape(t *testing.T) {
	schema := record.Schema{
		record.MemberField(), {Name: "s", Type: record.String}, {Name: "n", Type: record.Int},
		{Name: "x", Type: record.Float}, {Name: "t", Type: record.Time},
	}
	for _, c := range []struct {
		one, other string
		same       bool
	}{
		{`s == "a" && x > 31`, `s=='b' && x > -31.5`, true},
		{`n > 1`, `n > 1.5`, true},
		{`x * 2 + 1`, `x * 2.5 + -1`, true},
		{`s in ["a"]`, `s in ["b", "c", "d"]`, true},
		{`n in [1]`, `n in [2.5, -3]`, true},
		{`n in 1..5`, `n in -2..9`, true},
		{`t > "2024-05-17"`, `t > "2025-01-01T10:00:00Z"`, true},
		{`s matches "^a" && n > 1`, `s matches "^a" && n > 2`, true},
		{`s matches "^a"`, `s matches "^b"`, false},
		{`n + 1`, `n + 1.0`, false},
		{`round(x, 1)`, `round(x, 2)`, false},
		{`2 ** x`, `-2 ** x`, false},
	} {
		shape := func(source string) string { return mustCompile(t, source, schema).Open(0).String() }
		if same := shape(c.one) == shape(c.other); same != c.same {
			t.Errorf("%s and %s have the same shape: %t", c.one, c.other, same)
		}
	}
}
