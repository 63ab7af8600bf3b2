package template

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

func TestAValueStaysOneLiteral(t *testing.T) {
	for _, c := range []struct{ before, value, after, want string }{
		{"x > ", "+1.5E+3", "", "1.5E+3"},
		{"", "-2", " ** x", "(-2)"},
		{"x == ", "007", "", `"007"`},
		{"x == ", "TRUE", "", "true"},
		{"x in ", `["a\"]", 2]`, "", `["a\"]", 2]`},
		{`x == "\"" || y == '`, `it's \`, "'", `it\x27s \\`},
	} {
		if got, err := AsLiteral(c.before, c.value, c.after); got != c.want || err != nil {
			t.Errorf("%q after %q gives %q, %v", c.value, c.before, got, err)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("id;limit\r\n\"a\nb\";1\n")
	f.Add(`[{"id": "a"}, {"limit": [1]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, load := range []func(*table, []byte) error{(*table).loadCSV, (*table).loadJSON} {
			loaded := &table{wanted: []string{"id", "limit"}}
			_ = load(loaded, withNewlines([]byte(text)))
			for _, row := range loaded.rows {
				if row.line < 1 || strings.Contains(strings.Join(row.values, ""), yaml.Gap) {
					t.Errorf("got the row %q on line %d", row.values, row.line)
				}
			}
		}
	})
}
