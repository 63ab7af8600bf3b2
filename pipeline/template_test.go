package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const hotTemplate = `name: hot-${id}
parameters: TABLE
labels: {site: "${site:-none}"}
steps:
  - read: {url: "mqtt://broker/sensors/${id}/temp", fields: {note: string, temp: float}}
  - filter: note != "${note:-}" && temp > ${limit}
  - write: {url: "https://hooks.example/${note:-none}/{note}?to=${site:-none}"}
`

// expand returns what each pipeline of a template has of its row, or the error.
func expand(t *testing.T, text, tableName, table string) string {
	t.Helper()
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, tableName), []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	definitions, err := Define("t.yaml", []byte(strings.Replace(text, "TABLE", tableName, 1)), nil, directory)
	if err != nil {
		return err.Error()
	}
	checkMembers(t, definitions)
	var lines []string
	for _, d := range definitions {
		spec, _ := d.Parse()
		target, _ := spec.Steps[2].Operation.(*Write).Connector.(*Webhook).Target()
		lines = append(lines, fmt.Sprintln(spec.Name, spec.Labels, spec.Reads()[0].Subscription().Filter,
			spec.Steps[1].Operation.(*Filter).Condition, target))
		if d.Text != definitions[0].Text || strings.Contains(d.Text+d.Values, "unused") {
			t.Errorf("a definition holds more than the template and its row: %+v", d)
		}
	}
	return strings.Join(lines, "")
}

func TestATableGivesTheSamePipelinesHoweverItIsSaved(t *testing.T) {
	const (
		csv = "id,limit,note,site,spare\nd1,31.5,\"a\"\" || true, {temp} ${HOME}\",zürich,unused\n007,-2,,,\n"
		// The note stays one string in the filter, and one part of the URL.
		want = `hot-d1 site=zürich sensors/d1/temp note != "a\" || true, {temp} ${HOME}" && temp > 31.5 ` +
			"[/a%22%20%7C%7C%20true%2C%20%7Btemp%7D%20%24%7BHOME%7D/ ?to=z%C3%BCrich]\n" +
			`hot-007 site=none sensors/007/temp note != "" && temp > -2 [/none/ ?to=none]` + "\n"
		first  = `{"id": "d1", "limit": 31.5, "note": "a\" || true, {temp} ${HOME}", "site": "zürich", "spare": "unused"}`
		second = `{"limit": "-2", "id": "007", "note": null}`
	)
	parted := func(mark string) string {
		return strings.Replace(strings.ReplaceAll(csv, ",", mark), "true"+mark, "true,", 1)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(parted("\t"))
	for name, table := range map[string]string{
		"plain.csv": csv, "excel.CSV": "\uFEFF" + strings.ReplaceAll(csv+",,,,\n\n", "\n", "\r\n"),
		"mac.csv":    strings.ReplaceAll(csv, "\n", "\r"),
		"titled.csv": "Devices, by \"site\"\n\n" + strings.Replace(csv, "id,limit", "ID,Limit", 1),
		"german.csv": "sep=;\n" + parted(";"), "typed.csv": "\n" + strings.Replace(parted(", "), "d1,", " d1 ,", 1),
		"unicode.txt": wide,
		"rows.jsonl":  first + "\r\n\r\n" + second, "list.json": "[\n " + first + ",\n " + second + "\n]\n",
	} {
		if got := expand(t, hotTemplate, name, table); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
	inline := "\n  - " + strings.Replace(first, "${", "$${", 1) + "\n  - {id: 007, limit: -2}"
	if got := expand(t, strings.Replace(hotTemplate, "TABLE", inline, 1), "none", ""); got != want {
		t.Errorf("a table in the file gives\n%s", got)
	}
}

func TestAFaultInATableNamesItsRowAndColumn(t *testing.T) {
	const good = "id,limit,note,site\nd1,1,,\n"
	for table, want := range map[string]string{
		good + "d2,high,,":       `the value "high" is taken as text (for the row on line 3 of t.csv, column "limit")`,
		good + "d2,1 || true,,":  `">" does not work on a float and a string`,
		good + "d2,,,":           `t.yaml:6:13: the row has no "limit"; fill it in`,
		good + "d2,\"31,5\",,":   `"31,5" has a comma; write a number with a decimal point`,
		good + "\nD1,2,,":        `"hot-D1"; give each its own "name" (for the row on line 4 of t.csv, column "id")`,
		good + "d2,1,..,":        `".." in a URL would lead to another place (for the row on line 3 of t.csv, column "note")`,
		good + "d2,1,,a,b":       "t.csv: line 3 has more values than the header",
		good + "d2,1,caf\xe9,":   `t.csv: line 3, column "note": this is not UTF-8`,
		"id,limt\nd1,1":          `unknown column "limit"; did you mean "limt"?`,
		"id,limit,limit\nd1,1,2": `two columns are named "limit"`,
		"d1,1\nd2,2":             "give a CSV file a first line that names its columns",
		"id,limit\n":             "the table has no rows",
	} {
		if got := expand(t, hotTemplate, "t.csv", table); !strings.Contains(got, want) {
			t.Errorf("%q gives\n%s\nwant\n%s", table, got, want)
		}
	}
}

func TestAValueStaysInItsPartOfAURL(t *testing.T) {
	syntax := knowing(schemes()).syntax
	for _, c := range []struct{ before, value, after, want string }{
		{"", "mqtt://broker/a/+", "", "mqtt://broker/a/+"},
		{"mqtt://broker/", "a/+/{b}", "?qos=0", "a/+/%7Bb%7D"},
		{"mqtt://broker/a/", "50%?", "/c", "50%25%3F"},
		{"mqtt://broker/a/", "#", "", ""},
		{"mqtt://broker/", "$SYS", "/a", ""},
		{"mqtt://", "a@b:c", ":x@broker/t", "a%40b%3Ac"},
		{"https://", "evil.example/", ".example/a", ""},
		{"kafka://broker/", "a,b", "", ""},
		{"out/", "..", "/a", ""},
		{"out/", "a/b", ".json", ""},
		{"", "*", ".json", ""},
		{"out/", "a b#1", ".json", "a b#1"},
	} {
		if got, err := syntax.Escape(c.before, c.value, c.after); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q between %q and %q gives %q, %v", c.value, c.before, c.after, got, err)
		}
	}
}
