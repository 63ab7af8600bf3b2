package client

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// namedExamples is how many pipelines a summary names for each effect.
const namedExamples = 5

func printPlan(text *screen.Page, changes []cluster.Change, discarding bool) {
	if len(changes) > fewPipelines {
		printEffects(text, changes, func(effect cluster.Effect) string { return string(effect) })
		changes = slices.DeleteFunc(slices.Clone(changes), func(c cluster.Change) bool { return !c.StateLost || c.Steps == nil })
		if len(changes) > 0 {
			text.Line("")
			text.Line("%s would lose state. The first is:", plural.Count(len(changes), "pipeline"))
		}
		changes = changes[:min(len(changes), 1)]
	}
	for i, change := range changes {
		if i > 0 {
			text.Line("")
		}
		printChange(text, change, discarding)
	}
}

func printChange(text *screen.Page, change cluster.Change, discarding bool) {
	switch text.Line("%s: %s", change.Name, change.Effect); {
	case change.Effect == cluster.Delete:
		text.Line("The file does not have it, so it would be deleted with its state.")
		return
	case len(change.Steps) == 0:
		text.Line("It has no steps: it manages a job that already runs on Flink.")
		return
	}
	text.Head("STEP", "KIND", "CHANGE", "STATE")
	for _, step := range change.Steps {
		edit, state := string(step.Change), string(step.State)
		if step.Was != "" {
			edit = "renamed from " + step.Was
		}
		if step.Reason != "" {
			state += ": " + step.Reason
		}
		text.Row(step.Name, step.Kind, edit, state)
	}
	switch {
	case change.Effect == cluster.Reset:
		text.Line("All state would be discarded, and the input read again from its start.")
	case change.StateLost && !discarding:
		text.Line("State would be lost, so apply needs --discard-state.")
	}
}

func printApplied(text *screen.Page, changes []cluster.Change) {
	done := map[cluster.Effect]string{
		cluster.Create: "created", cluster.Update: "updated", cluster.Unchanged: "unchanged", cluster.Reset: "reset",
		cluster.Delete: "deleted",
	}
	if len(changes) > fewPipelines {
		printEffects(text, changes, func(effect cluster.Effect) string { return done[effect] })
		return
	}
	for _, change := range changes {
		if change.Effect == cluster.Delete {
			text.Line("%s: %s", change.Name, done[change.Effect])
		} else {
			text.Line("%s: %s, at revision %d", change.Name, done[change.Effect], change.Revision)
		}
	}
}

// printEffects counts the pipelines with each effect, and names the first.
func printEffects(text *screen.Page, changes []cluster.Change, word func(cluster.Effect) string) {
	counts, examples := map[cluster.Effect]int{}, map[cluster.Effect][]string{}
	for _, change := range changes {
		if counts[change.Effect]++; counts[change.Effect] <= namedExamples {
			examples[change.Effect] = append(examples[change.Effect], change.Name)
		}
	}
	for _, effect := range []cluster.Effect{cluster.Create, cluster.Update, cluster.Reset, cluster.Delete, cluster.Unchanged} {
		names := strings.Join(examples[effect], ", ")
		if more := counts[effect] - namedExamples; more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		if counts[effect] > 0 {
			text.Row(word(effect), counts[effect], names)
		}
	}
}
