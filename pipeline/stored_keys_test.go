package pipeline_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

// Checkpoints and the Raft log hold these digests. Some are made by printing a struct, so that even a new name can change them.
func TestStoredKeysStayAsTheyWereReleased(t *testing.T) {
	golden, err := os.ReadFile("testdata/stored_keys.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(golden)) {
		steps, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if got := storedKeys(t, steps); got != want {
			t.Errorf("got\n%s => %s\nwant\n%s", steps, got, line)
		}
	}
}

func storedKeys(t *testing.T, steps string) string {
	t.Helper()
	environment := func(name string) (string, bool) { return "https://u:p@h/in?token=t", name == "HOOK" }
	definitions, err := pipeline.Define("p.yaml", []byte("steps: ["+steps+"]"), environment, "/home")
	if err != nil {
		t.Fatal(err)
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		t.Fatal(err)
	}
	member, err := pipeline.NewCatalogue().Member(definitions[0])
	if err != nil {
		t.Fatal(err)
	}
	keys := []string{spec.Workload(), spec.Query(), member.Source}
	for _, step := range spec.Steps {
		keys = append(keys, step.StateKey())
	}
	if member.Shape != nil {
		for _, step := range member.Shape.Spec.Steps {
			keys = append(keys, step.Signature())
		}
		keys = append(keys, member.Shape.Decoding, member.Writes[0].Connection())
	}
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprintf("%.14s", keys), "[]")), " ")
}
