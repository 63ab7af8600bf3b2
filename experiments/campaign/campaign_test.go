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
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// quickFaults strike the job that has totals. The dice of the last have a server's Raft log emptied.
func quickFaults() []fault {
	return []fault{
		{kind: kill, change: change{verb: rescale}, victims: []role{lead}},
		{kind: fullDisk, change: change{verb: edit}, victims: []role{lead}, hold: time.Second},
		{kind: damagedFile, change: change{verb: migration}, victims: []role{follower}, dice: 28},
	}
}

func TestCampaigns(t *testing.T) {
	t.Setenv("TMPDIR", t.ArtifactDir()) // A failure leaves its directory.
	t.Run("a few faults are borne", func(t *testing.T) {
		t.Parallel()
		program, err := rig.Build(t.Context(), t.TempDir())
		must(t, err)
		must(t, Config{Program: program, Progress: t.Output()}.deal(t.Context(), quickFaults(), t.Output()))
	})
	t.Run("a planted bug is caught", func(t *testing.T) {
		t.Parallel()
		// A restore hands its tasks the saved state twice. There is some, since the first fault waits for published rows.
		const handover = "s.deliver(mail.Handover, partials, groups, arena)"
		program := buildWith(t, "dataplane/checkpoint_state.go", handover, handover+"; "+handover)
		err := Config{Program: program, Progress: t.Output()}.deal(t.Context(), quickFaults(), t.Output())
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
	// The two large packages that have to be compiled again are not worth optimising.
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", program,
		"-gcflags=../../dataplane=-N -l", "-gcflags=../../cmd=-N -l", "../../cmd/tsalps")
	build.Stderr = t.Output()
	must(t, build.Run())
	return program
}
