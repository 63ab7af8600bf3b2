//go:build integration

package equalrows

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/flink/submit"
	"github.com/tsalps/tsalps/pipeline"
)

// testExamples runs each example that reads files and has no device rule.
// In place of a generator it gets a file of that one's records.
func (f *flink) testExamples(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	check(t, err)
	paths, err := filepath.Glob(root + "/examples/*.yaml")
	check(t, err)
	for _, path := range paths {
		text := strings.ReplaceAll(textOf(t, path), ":-examples/", ":-"+root+"/examples/")
		if regexp.MustCompile(`tcp://|mqtt://|(?m)^flink:|\b(alert|states|sequence|silence):`).MatchString(text) {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			variables := map[string]string{}
			if generator := regexp.MustCompile(`generate://[^}]+`).FindString(text); generator != "" {
				variables["INPUT"] = filepath.Join(t.TempDir(), "records")
				generator = regexp.MustCompile(`(count|shift)=(\d+)0\b`).ReplaceAllString(generator, "$1=$2") // A tenth will do.
				copying := `steps: [read: {url: "` + generator + `", format: lines}, write: {url: "${INPUT}", format: lines}]`
				runOurs(t, parse(t, copying, variables))
			}
			f.compare(t, func(output string) *pipeline.Spec {
				variables["OUTPUT"] = output + "/rows"
				return parse(t, text, variables)
			})
		})
	}
}

// unpack writes the files of an archive, in which <BOM>, <CR> and <FF> stand for bytes, and returns their directory.
func unpack(t *testing.T, path string) (comment, directory string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	check(t, err)
	directory = t.TempDir()
	for _, file := range archive.Files {
		text := strings.NewReplacer("<BOM>", "\ufeff", "<CR>", "\r", "<FF>", "\xff", "<END>\n", "").Replace(string(file.Data))
		if filepath.Ext(file.Name) == ".gz" {
			text = gzipped(t, text[:len(text)/2], text[len(text)/2:])
		}
		put(t, filepath.Join(directory, file.Name), text)
	}
	return string(archive.Comment), directory
}

func (f *flink) compareCase(t *testing.T, text, input string) {
	t.Helper()
	f.compare(t, func(output string) *pipeline.Spec {
		return parse(t, "rejects: ${OUT}/rejects.jsonl\n"+text, map[string]string{"IN": input, "OUT": output})
	})
}

func (f *flink) testCases(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/cases/*.txtar")
	check(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, input := unpack(t, path)
			f.compareCase(t, text, input)
		})
	}
}

// testExpressions puts each expression in try(), so that a null shows where it would reject the record.
func (f *flink) testExpressions(t *testing.T) {
	t.Parallel()
	list, input := unpack(t, "testdata/expressions.txtar")
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\()").FindAllStringSubmatch(textOf(t, "../../docs/functions.md"), -1) {
		if !strings.Contains(list, row[1]) {
			t.Errorf("no expression calls %s)", row[1])
		}
	}
	expressions := map[string]string{}
	for line := range strings.SplitSeq(strings.TrimSpace(list), "\n") {
		expressions[line] = "try(" + strings.TrimPrefix(line, "~") + ")"
	}
	assignments, err := json.Marshal(expressions)
	check(t, err)
	f.compareCase(t, `steps:
  - read:
      url: ${IN}/values.jsonl
      fields: {id: int, s: string, p: string, n: int, m: int, k: int, x: float, y: float, b: bool, t: time, u: time, j: json}
  - map: `+strings.ReplaceAll(string(assignments), "${", "$${")+`
  - write: {url: "${OUT}/expressions.jsonl"}`, input)
}

// testGuards follows one directory through several runs.
func (f *flink) testGuards(t *testing.T) {
	t.Parallel()
	// Only the system knows that the way to home, through a link, does not lead to the link's own directory.
	home, links := t.TempDir(), t.TempDir()
	check(t, errors.Join(os.Mkdir(home+"/below", 0o700), os.Symlink(home+"/below", links+"/link")))
	put(t, home+"/in.csv", "n\n1\nx\n")
	run := func(rejects string, earlier sql.Earlier) (*sql.Script, error) {
		id, script := f.start(t, parse(t, rejects+`
steps:
  - {name: in, read: {url: in.csv, fields: {n: int}}}
  - write: {url: parts/}
  - {from: in, write: {url: one.csv}}
  - {from: in, write: {url: "-"}}`, nil), sql.Options{Directory: links + "/link/..", Earlier: earlier}, "")
		return script, f.await(t, id, nil)
	}
	want := func(err error, cause string, files map[string]string) {
		t.Helper()
		if (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Fatalf("the job ended with %v, want %q", err, cause)
		}
		for name, text := range files {
			if got, _ := os.ReadFile(filepath.Join(home, name)); !regexp.MustCompile(`^` + text + `$`).Match(got) {
				t.Errorf("%s holds %q, want %q", name, got, text)
			}
		}
	}
	put(t, home+"/parts/part-000001.jsonl", "old")
	put(t, home+"/one.csv", "n\n0")
	put(t, home+"/case.rejects.jsonl", "old")
	untouched := map[string]string{"parts/part-000001.jsonl": "old", "one.csv": "n\n0"}

	_, err := run("rejects: {action: skip}", sql.Refuse)
	want(err, "part files of an earlier run", untouched)
	_, err = run("rejects: {action: halt}", sql.Overwrite)
	want(err, `"line":3`, untouched)
	script, err := run("", sql.Append)
	want(err, "", map[string]string{
		"parts/part-000001.jsonl": "old", "parts/part-000002.jsonl": `\{"n":1\}\n`, "one.csv": "n\n0\n1\n",
		"case.rejects.jsonl.1": "old", "case.rejects.jsonl": `.*"record":"x"\}\n`,
	})
	var printed strings.Builder
	if check(t, submit.Print(script, &printed)); printed.String() != `{"n":1}`+"\n" {
		t.Errorf("it printed %q", &printed)
	}
	if hidden, _ := filepath.Glob(home + "/.*"); hidden != nil {
		t.Errorf("it left %q", hidden)
	}
}
