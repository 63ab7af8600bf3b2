package tune

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// understated returns a step that may keep more state in earnest than in a trial, or nil.
// Laps repeat their keys, so a copy shows only the state that ends within the recording.
func (t subject) understated() *pipeline.Step {
	at := slices.IndexFunc(t.spec.Steps, func(step *pipeline.Step) bool {
		var kept time.Duration
		switch operation := step.Operation.(type) {
		case *pipeline.Aggregate:
			kept = max(operation.Window.Size, operation.Window.Gap)
		case *pipeline.Join:
			kept = operation.Within
		}
		return step.Keyed() && (kept <= 0 || kept > t.recording.Span)
	})
	if at < 0 {
		return nil
	}
	return t.spec.Steps[at]
}

// searchable leaves out of a space what the trials could not vouch for. Fewer slots only add workers,
// which a cluster may not have, and a bound on memory that suits a copy's state may be far too low for the real one.
func (t subject) searchable(space search.Space) search.Space {
	if space.Packings = nil; t.understated() != nil {
		space.Memories = nil
	}
	return space
}

// printAdvice says how to make the file run as the best configuration did.
func (r *report) printAdvice(text *screen.Page) {
	best := r.Configurations[0].result.Configuration
	tried := best.Settings.Checkpoint
	if r.searched {
		// A search tries only short intervals, and the controller's own follows the real state.
		best.Settings.Checkpoint = r.spec.Settings.Checkpoint
	}
	if lines := r.edits(best); len(lines) > 0 {
		text.Line("%s is the cheapest that met the goals. To run that way, put this in the file:", r.Best)
		text.Add(slices.Concat([]string{""}, lines, []string{""}))
	} else {
		text.Line("%s is the cheapest that met the goals. Those are the least sizes that the file allows, so it needs no change.",
			r.Best)
	}
	if best.Settings.Checkpoint != tried {
		text.Line("Leave the checkpoint interval to the controller, which takes the longest that meets the recovery goal.")
	} else if tried > max(time.Second, r.spec.Goals.Latency) {
		text.Line("With a checkpoint interval in the file, rows in files and Kafka transactions show only that often.")
	}
	text.Line("Whatever you leave out, the controller goes on choosing as the load changes.")
}

// edits returns the lines that the file lacks. One that changed nothing else would still keep the pipeline out of a group.
func (r *report) edits(advised trial.Configuration) (lines []string) {
	if advised.Settings != r.spec.Settings {
		lines = append(lines, "settings:")
		for _, set := range spellSettings(advised.Settings) {
			lines = append(lines, fmt.Sprintf("  %s: %s", set.key, set.value))
		}
	}
	for i, stage := range r.spec.Stages {
		bounds := pipeline.Bounds{Min: advised.Tasks[i], Max: advised.Tasks[i]}
		if r.understated() != nil {
			bounds.Max = max(bounds.Max, stage.Parallelism.Max) // More state may need more tasks.
		}
		if bounds != stage.Parallelism {
			lines = append(lines, "# in the step "+display.Inert(stage.Name)+":", "    parallelism: "+spellBounds(bounds))
		}
	}
	return lines
}
