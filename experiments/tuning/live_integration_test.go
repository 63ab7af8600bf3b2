//go:build integration

package tuning

import (
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

func TestTheLivePartMeasuresBothRuns(t *testing.T) {
	program, err := rig.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	e := &Experiment{Program: program, Duration: 2 * time.Second, Tables: &printed, Progress: t.Logf}
	if err := e.Run(t.Context(), []string{"live"}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(printed.String(), "Demeter") || strings.Contains(printed.String(), "NaN") {
		t.Error(printed.String())
	}
	checkFiles(t, e.Files)
}
