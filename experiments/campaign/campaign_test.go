//go:build integration

package campaign

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// quickSeed starts with a kill of the lead of a job that has totals.
const quickSeed = 199868

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCampaigns(t *testing.T) {
	t.Setenv("TMPDIR", t.ArtifactDir()) // A failure leaves its directory.
	t.Run("one fault of each kind is borne", func(t *testing.T) {
		t.Parallel()
		program, err := rig.Build(t.Context(), t.TempDir())
		must(t, err)
		must(t, Run(t.Context(), Config{Program: program, Seed: quickSeed, Faults: len(kinds()), Progress: t.Output()}, t.Output()))
	})
	t.Run("a planted bug is caught", func(t *testing.T) {
		t.Parallel()
		// A restore hands its tasks the saved state twice.
		const handover = "s.deliver(kindHandover, partials, groups, arena)"
		program := buildWith(t, "dataplane/state.go", handover, handover+"; "+handover)
		err := Run(t.Context(), Config{Program: program, Seed: quickSeed, Faults: len(kinds()), Progress: t.Output()}, t.Output())
		if t.Log(err); !errors.Is(err, errWrong) && !errors.Is(err, errDoubled) || !strings.Contains(err.Error(), "--seed") {
			t.Error("the checker did not find the bug")
		}
	})
}

// buildWith builds a tsalps in which some text of a file is replaced. The file itself stays as it is.
func buildWith(t *testing.T, file, sound, bug string) string {
	t.Helper()
	dir := t.TempDir()
	planted, overlay, program := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "tsalps")
	path, err := filepath.Abs(filepath.Join("..", "..", file))
	must(t, err)
	source, err := os.ReadFile(path)
	if must(t, err); !strings.Contains(string(source), sound) {
		t.Fatalf("%s no longer has %q: plant the bug where that has gone", file, sound)
	}
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{path: planted}})
	source = []byte(strings.Replace(string(source), sound, bug, 1))
	must(t, errors.Join(err, os.WriteFile(planted, source, 0o600), os.WriteFile(overlay, replace, 0o600)))
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", program, "../../cmd/tsalps")
	build.Stderr = t.Output()
	must(t, build.Run())
	return program
}
