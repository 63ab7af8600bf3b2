package cmd

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/pipeline"
)

// understated returns a step that may keep more state in earnest than in a trial, or nil.
// Laps repeat their keys, so a copy shows only the state that ends within the recording.
func (t tuneSubject) understated() *pipeline.Step {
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
func (t tuneSubject) searchable(space search.Space) search.Space {
	if space.Packings = nil; t.understated() != nil {
		space.Memories = nil
	}
	return space
}

// printAdvice gives the lines that make the file run as the best configuration did.
func (r *tuneReport) printAdvice(text page) {
	best, own := r.Configurations[0].result.Configuration, r.spec.Settings
	advised := best.Settings
	if r.searched {
		// A search tries only short intervals, and the controller's own follows the real state.
		advised.Checkpoint = own.Checkpoint
	}
	text.line("%s is the cheapest that met the goals. To run that way, put this in the file:", r.Best)
	lines := []string{""}
	if advised != own {
		lines = append(lines, "settings:")
		for _, set := range spellSettings(advised) {
			lines = append(lines, fmt.Sprintf("  %s: %s", set.key, set.value))
		}
	}
	for i, stage := range r.spec.Stages {
		lines = append(lines, "# in the step "+display.Inert(stage.Name)+":", "    parallelism: "+r.advisedSize(stage, best.Tasks[i]))
	}
	text.add(append(lines, ""))
	if advised.Checkpoint != best.Settings.Checkpoint {
		text.line("Leave the checkpoint interval to the controller, which takes the longest that meets the recovery goal.")
	} else if advised.Checkpoint > max(time.Second, r.spec.Goals.Latency) {
		text.line("With a checkpoint interval in the file, rows in files and Kafka transactions show only that often.")
	}
	text.line("Whatever you leave out, the controller goes on choosing as the load changes.")
}

// advisedSize leaves the controller room to add tasks where more state may need them.
func (r *tuneReport) advisedSize(stage *pipeline.Stage, tasks int) string {
	switch most := stage.Parallelism.Max; {
	case r.understated() == nil || tasks >= most:
		return strconv.Itoa(tasks)
	case most < pipeline.MaxParallelism:
		return fmt.Sprintf("{min: %d, max: %d}", tasks, most)
	default:
		return fmt.Sprintf("{min: %d}", tasks)
	}
}
