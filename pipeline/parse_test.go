package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/pipeline"
)

// outcomeMark separates a pipeline file from what Parse makes of it in a golden case.
const outcomeMark = "==>\n"

func lookupEnv(name string) (string, bool) {
	value, set := map[string]string{
		"INPUT": "data/in.json", "TASKS": "4", "WAIT": "2s", "EMPTY": "", "TRICK": "x, format: lines}\n- ${INPUT}", "MIN": "1000000",
	}[name]
	return value, set
}

func goldenFiles() []string { return []string{"testdata/accepted.txtar", "testdata/refused.txtar"} }

func readGolden(tb testing.TB, path string) *txtar.Archive {
	tb.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return archive
}

func sourceOf(golden txtar.File) string {
	source, _, _ := strings.Cut(string(golden.Data), outcomeMark)
	return source
}

func outcome(data []byte) string {
	specs, err := pipeline.Parse("dir/my job.yaml", data, lookupEnv)
	if err != nil {
		return err.Error() + "\n"
	}
	var out strings.Builder
	for _, spec := range specs {
		fmt.Fprintf(&out, "pipeline %s %+v rejects=%q\n", spec.Name, spec.Goals, spec.Rejection.URL())
		for _, stage := range spec.Stages {
			fmt.Fprintf(&out, "stage %s %v %s", stage.Name, stage.Parallelism, stage.Partitioning)
			for _, source := range stage.From {
				fmt.Fprintf(&out, " <%s", source.Name)
			}
			for _, step := range stage.Steps {
				fmt.Fprintf(&out, "\n  %s endless=%t cost=%v %v\n    ", step.Name, step.Endless, step.Cost, step.Output)
				describe(&out, step.Operation)
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}

func describe(out io.Writer, operation pipeline.Operation) {
	switch o := operation.(type) {
	case *pipeline.Read:
		fmt.Fprintf(out, "%q %s time=%d lateness=%v follow=%t replay=%+v generator=%+v",
			o.URL, o.Format, o.Time, o.Lateness, o.Follow, o.Replay, o.Generator())
		for _, field := range o.Fields {
			if field.Zone != nil || !slices.Equal(field.Path, []string{field.Name}) {
				fmt.Fprintf(out, "\n    path=%q layout=%q zone=%v", field.Path, field.Layout, field.Zone)
			}
		}
	case *pipeline.Write:
		fmt.Fprintf(out, "&{URL:%s Format:%s}", o.URL, o.Format)
	case *pipeline.Filter:
		fmt.Fprint(out, o.Condition.Fields())
	case *pipeline.Map:
		fmt.Fprint(out, "sets")
		for _, assignment := range o.Assignments {
			fmt.Fprintf(out, " %d<%v", assignment.Column, assignment.Value.Fields())
		}
	case *pipeline.Flatmap:
		fmt.Fprintf(out, "sets %d<%v", o.Column, o.Value.Fields())
	case *pipeline.Aggregate:
		fmt.Fprintf(out, "by=%v tumble=%v emit=%v", o.By, o.Window.Size, o.Emit)
		for _, call := range o.Compute {
			fmt.Fprint(out, " ", call.Function)
		}
	default:
		fmt.Fprintf(out, "%+v", o)
	}
}

// TestParseGolden rewrites the outcomes when UPDATE_GOLDEN is set.
func TestParseGolden(t *testing.T) {
	for _, path := range goldenFiles() {
		archive := readGolden(t, path)
		for i, golden := range archive.Files {
			source := sourceOf(golden)
			got := outcome([]byte(source))
			if accepted := strings.HasPrefix(got, "pipeline "); accepted != strings.Contains(path, "accepted") {
				t.Errorf("%s does not belong in %s: %s", golden.Name, path, got)
			}
			archive.Files[i].Data = []byte(source + outcomeMark + got)
			if os.Getenv("UPDATE_GOLDEN") == "" && !bytes.Equal(archive.Files[i].Data, golden.Data) {
				t.Errorf("%s: got\n%s\nwant\n%s", golden.Name, got, golden.Data)
			}
		}
		if os.Getenv("UPDATE_GOLDEN") != "" {
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestEncodingsReadAlike(t *testing.T) {
	for _, path := range goldenFiles() {
		for _, golden := range readGolden(t, path).Files {
			clean := sourceOf(golden)
			windows := strings.ReplaceAll(clean, "\n", "\r\n")
			variants := []string{"\uFEFF" + clean, windows}
			for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
				wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
				if err != nil {
					t.Fatal(err)
				}
				variants = append(variants, wide)
			}
			for i, variant := range variants {
				if got, want := outcome([]byte(variant)), outcome([]byte(clean)); got != want {
					t.Errorf("%s, variant %d: got\n%s\nwant\n%s", golden.Name, i, got, want)
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	numbered := func(format string, count int) string {
		var out strings.Builder
		for i := range count {
			fmt.Fprintf(&out, format, i+1, i)
		}
		return out.String()
	}
	const read = "steps:\n- read: {url: a}\n"
	for want, source := range map[string]string{
		"larger than 1 MiB":         strings.Repeat("#", 1<<20+1),
		"nested more than 32 deep":  "steps: " + strings.Repeat("[", 20000),
		"1:65: values are nested":   strings.Repeat("- ", 20000),
		"more than 40000 keys":      "steps: [" + strings.Repeat("a,", 30000) + "]",
		"more than 200 blank lines": "name: |\n" + strings.Repeat("\n", 50000),
		"at most 1000 steps":        read + strings.Repeat("- filter: true\n", 1000),
		"at most 1000 fields":       read + "- map:\n" + numbered("    f%d: %d\n", 1000),
		"aliases and variables":     "a0: &a0 x\n" + numbered("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n", 80),
		"2:9: this is not UTF-8":    "steps:\n- name: \xe9\n",
	} {
		if got := outcome([]byte(source)); !strings.Contains(got, want) {
			t.Errorf("got %.200q, want %q", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range goldenFiles() {
		for _, golden := range readGolden(f, path).Files {
			f.Add([]byte(sourceOf(golden)))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		specs, err := pipeline.Parse("f.yaml", data, lookupEnv)
		if err != nil {
			fault, ok := errors.AsType[*pipeline.Error](err)
			if !ok || fault.Line < 1 || fault.Column < 1 || strings.ContainsAny(fault.Message, "\n\x1b") {
				t.Fatalf("malformed error %#v", err)
			}
		}
		for _, spec := range specs {
			checkInvariants(t, spec)
		}
	})
}

func checkInvariants(t *testing.T, spec *pipeline.Spec) {
	t.Helper()
	for i, step := range spec.Steps {
		if !slices.Contains(spec.Stages, step.Stage) || !slices.Contains(step.Stage.Steps, step) {
			t.Errorf("step %s is not in its stage", step.Name)
		}
		for _, source := range step.From {
			if !slices.Contains(spec.Steps[:i], source) || !slices.Contains(source.To, step) {
				t.Errorf("step %s does not follow %s", step.Name, source.Name)
			}
			if source.Stage != step.Stage && (step.Stage.Steps[0] != step || !slices.Contains(step.Stage.From, source.Stage)) {
				t.Errorf("step %s reads another stage but does not start its own", step.Name)
			}
		}
	}
	for i, stage := range spec.Stages {
		for _, source := range stage.From {
			if !slices.Contains(spec.Stages[:i], source) {
				t.Errorf("stage %s does not follow %s", stage.Name, source.Name)
			}
		}
	}
}
