package starter

import (
	"os"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestStarterPipelines(t *testing.T) {
	t.Chdir(t.TempDir())
	const request = `10.0.0.1 - - [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 5`
	padding := strings.Repeat(`{"n":1,"v":1,"pad":"`+strings.Repeat("x", 1000)+`"}`+"\n", startBytes/1000)
	for _, c := range []struct{ name, sample, want string }{
		{"nested",
			`{"updated":"2024-01-02","created_utc":"1430438400","user":{"a.b":1,"geo":{"lat":1.0}},"tags":[],"zip":"007","no":null}`,
			`fields: updated: time created_utc: time user_a.b: {type: int, path: [user, a.b]} ` +
				`user_geo_lat: {type: float, path: user.geo.lat} tags: json zip: string no: string time: created_utc`},
		{"late", padding + `{"n":1.5,"v":{}}`, "n: float v: json pad: string -"},
		{"odd names", `{"a: b":1,"${HOME}":true,"null":"x","#":1,"":2}`, `"a: b": int "${HOME}": bool "null": string "#": int -`},
		{"bad line", "{\"a\":1}\n{\"a\":2}\n{\"a\"\n", "# 1 of the sample's 3 records will be rejected. The first is line 3"},
		{"export.csv", "sep=;\nZip;Sum;Paid;Day;Id\n01234;1.234,5;TRUE;01/02/2024;1\n5;2;FALSE;13/02/2024;NA\n",
			"Zip: string Sum: float Paid: bool Day: time Id: int time: Day"},
		{"doubt.csv", "day,n\n01/02/2024,1\n", "day: string # to read these dates"},
		{"late.csv", "day,n\n" + strings.Repeat("01/02/2024,1\n", 9000) + "01/13/2024,x\n",
			"day: {type: time, layout: month-first} n: string"},
		{"twins.csv", "a,a,\n1,2,3\n", "header: true columns: [a, a_2, column3]"},
		{"unnamed.csv", ",a\n0,x\n", "header: true columns: [column1, a]"},
		{"spare.csv", "a,b,\n0,x,\n", "format: csv fields: a: int b: string -"},
		{"groups.csv", "Who,,What,,\na,b,c,d,e\n1,2,3,4,5\n", "format: csv fields: a: int b: int"},
		{"french.csv", "n;x\n1\u00a0200;\u22121\u202f234,5\n", "n: int x: float"},
		{"variable.csv", "${X},b\n1,2\n", `format: csv fields: "${X}": int`},
		{"points.csv", "a,x\np,1.234\nq,2.125\n", "x: float"},
		{"commas.csv", "a;x\np;1,234\nq;2,125\n", "x: float"},
		{"either.csv", "a,x\np,\"1,234\"\n", `x: string # as a float, "1,234" may have a decimal mark`},
		{"spoiled.csv", "a,x\np,1.5\nq,#DIV/0!\nr,2\n", `a: string x: string # mostly numbers, but not "#DIV/0!"`},
		{"spoiled.json", `{"x":1}` + "\n" + `{"x":"n/a"}` + "\n" + `{"x":2}`, `x: string # mostly numbers, but not "n/a"`},
		{"codes.csv", "a,zip\np,01234\nq,N1\nr,99999\n", "zip: string -"},
		{"millions.csv", "a,x\np,\"1,234\"\nq,\"1,234,567\"\n", "x: int"},
		{"short years.csv", "a;day\np;13.02.24\n", "time: day"},
		{"title.csv", "Sales, north\na,x\np,1\n", "fields: a: string x: int"},
		{"mac.csv", "a,b\r1,x\r", "a: int b: string"},
		{"ansi.csv", "a,b\n1,caf\xe9\n", "--encoding windows-1252"},
		{"headless", "1\tx\t2.5\n2\ty\t3\n", `header: false delimiter: "\t" fields: column1: int column2: string column3: float`},
		{"common", request, "pattern: common time: time"},
		{"combined", request + ` "-" "curl"`, "pattern: combined"},
		{"prose", "Well, well\nGood night, moon\n", "format: lines -"},
		{"log", "2024-01-01 10:00:00,123 INFO up\n2024-01-01 10:00:01,123 INFO down\n", "format: lines -"},
		{"array.json", "[\n{\"a\":1},\n{\"a\":2}\n]\n", "jq -c"},
		{"wide.csv", strings.Repeat("a,", 1000) + "b\n" + strings.Repeat("1,", 1000) + "2\n", "leaves out 1."},
		{"empty", "\n", "it is empty"},
		{"sheet.xlsx", "PK\x03\x04\x00", "save a spreadsheet as CSV"},
	} {
		if err := os.WriteFile(c.name, []byte(c.sample), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Pipeline(t.Context(), c.name, Options{})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(strings.Join(strings.Fields(got), " "), c.want) {
			t.Errorf("%s gave:\n%s", c.name, got)
		}
	}
}

func TestStarterForUnlikeFilesInAnotherEncoding(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, sample := range map[string]string{"a.csv": "n;m;caf\xe9\n1;2;3\n4;5;6\n", "b.csv": "n;m\n7;8\n"} {
		if err := os.WriteFile(name, []byte(sample), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Pipeline(t.Context(), "*.csv", Options{Encoding: "windows-1252"})
	const want = "encoding: windows-1252 optional: [café] fields: n: int m: int café: int"
	if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestADemoCountsAnEndlessReplayByAKey(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ name, sample, key string }{
		{"text.csv", "id,note,city\n1,,Oslo\n2,x,Rome\n", "city"},
		{"export.csv", "order,currency,city\nA1,EUR,Oslo\nA2,EUR,Rome\nA3,EUR,Oslo\n", "city"},
		{"numbers.csv", "records,n\n1,2\n", "records"},
		{"odd.json", `{"${A}, b":"x"}`, "${A}, b"},
		{"nested.json", `{"a":[1]}`, "a"},
		{"access.log", `10.0.0.1 - - [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 5`, "path"},
		{"prose", "Good night, moon\n", "line"},
	} {
		if err := os.WriteFile(c.name, []byte(c.sample), 0o600); err != nil {
			t.Fatal(err)
		}
		text, err := Pipeline(t.Context(), c.name, Options{Demo: true})
		if err != nil {
			t.Fatal(err)
		}
		specs, err := pipeline.Parse("demo.yaml", []byte(text), func(string) (string, bool) { return "", false })
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if work := specs[0].Steps[1]; !work.Endless || work.Output[0].Name != c.key {
			t.Errorf("%s gave:\n%s", c.name, text)
		}
	}
}
