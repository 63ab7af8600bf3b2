package experiment

import (
	"encoding/csv"
	"errors"
	"image/png"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
)

func TestPlacementSavesCSVAndAChart(t *testing.T) {
	t.Chdir(t.TempDir())
	printed, err := runExperiment(t, "placement --shape lookup --workers 6,12 --seeds 1 --out results")
	if err != nil || !strings.Contains(printed, "geometric mean") {
		t.Fatal(printed, err)
	}
	rows, err := csv.NewReader(strings.NewReader(resultFile(t, "results/placement.csv"))).ReadAll()
	if err != nil || len(rows) != 9 || strings.Join(rows[8][:3], ",") != "lookup,12,nirvana" {
		t.Error(rows, err)
	}
	if _, err := png.DecodeConfig(strings.NewReader(resultFile(t, "results/placement.png"))); err != nil {
		t.Error(err)
	}
}

func TestPlacementRefusesBadUsage(t *testing.T) {
	for flags, want := range map[string]string{
		"--shape chian": `did you mean "chain"`,
		"--workers 0":   "--workers must be",
		"--fill 2":      "--fill must be",
		"--seeds 0":     "--seeds must be",
		"file":          "unexpected argument",
	} {
		_, err := runExperiment(t, "placement "+flags)
		exit, ok := errors.AsType[cli.ExitCoder](err)
		if !ok || exit.ExitCode() != command.StatusUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", flags, err)
		}
	}
}
