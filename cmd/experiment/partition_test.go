package experiment

import (
	"encoding/csv"
	"errors"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
)

func runExperiment(t *testing.T, arguments string) (string, error) {
	t.Helper()
	var printed strings.Builder
	app := &cli.App{Commands: []*cli.Command{Command()}, Writer: &printed, ExitErrHandler: func(*cli.Context, error) {}}
	err := app.RunContext(t.Context(), strings.Fields("tsalps experiment "+arguments))
	return printed.String(), err
}

func enterWithKeys(t *testing.T, keys string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("keys", []byte(keys), 0o600), os.Symlink("keys", "link")); err != nil {
		t.Fatal(err)
	}
}

func resultFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestPartitionWritesOneTaskALine(t *testing.T) {
	enterWithKeys(t, "a\n\nb\na\na\n")
	for method := range strings.FieldsSeq("HASH pkg wchoices W-Choices w-c dchoices d-choices D-C TSA tsa-local rr") {
		if _, err := runExperiment(t, "partition --keys keys --tasks 3 --senders 2 --assignments out --method "+method); err != nil {
			t.Fatal(method, err)
		}
		got := resultFile(t, "out")
		if len(got) != 10 || strings.Trim(got, "012\n") != "" || method == "rr" && got != "0\n1\n1\n2\n2\n" {
			t.Errorf("%s: %q", method, got)
		}
	}
}

func TestPartitionRefusesBadUsage(t *testing.T) {
	enterWithKeys(t, "a\n")
	for flags, want := range map[string]string{
		"--method tsb":                  `unknown method "tsb"`,
		"--tasks 4,0":                   "--tasks must be from 1 to 4096",
		"--senders -1":                  "--senders must be",
		"--skew NaN":                    "--skew must be",
		"--keys keys --skew 1":          "cannot go with",
		"--words keys link":             `unexpected argument "link"`,
		"--keys keys --assignments out": "one --method",
		"--keys keys --tasks 2 --method rr --assignments ./keys": "keys",
		"--keys keys --tasks 2 --method rr --assignments link":   "link",
	} {
		_, err := runExperiment(t, "partition "+flags)
		exit, ok := errors.AsType[cli.ExitCoder](err)
		if !ok || exit.ExitCode() != command.StatusUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", flags, err)
		}
	}
	if got := resultFile(t, "keys"); got != "a\n" {
		t.Errorf("the keys became %q", got)
	}
}

func TestPartitionSavesCSVAndCharts(t *testing.T) {
	t.Chdir(t.TempDir())
	printed, err := runExperiment(t,
		"partition --skew 0,1.5 --tasks 10 --records 2000 --move-every 900 --method d-c,tsa --out results")
	if err != nil || strings.Count(printed, "Change from D-Choices") != 2 {
		t.Fatal(printed, err)
	}
	rows, err := csv.NewReader(strings.NewReader(resultFile(t, "results/partition.csv"))).ReadAll()
	if err != nil || len(rows) != 5 || strings.Join(rows[4][:3], ",") != "zipf 1.5,tsa,10" {
		t.Error(rows, err)
	}
	for _, name := range []string{"by-tasks.png", "by-skew.png"} {
		if _, err := png.DecodeConfig(strings.NewReader(resultFile(t, filepath.Join("results", name)))); err != nil {
			t.Error(name, err)
		}
	}
}
