package client

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// printTuning adds the rows of a pipeline that tunes itself.
func printTuning(text *screen.Page, tuning *view.Tuning) {
	if tuning == nil {
		return
	}
	text.Row("tuning", tuning.State+": "+tuning.Reason)
	if tuning.Applied != nil {
		text.Row("tuned", fmt.Sprintf("%v: %s", tuning.Applied, tuning.LastChange))
	} else if tuning.LastChange != "" {
		text.Row("untuned", tuning.LastChange)
	}
	if len(tuning.Recent) > 0 {
		text.Row("trials", fmt.Sprintf("%d met the goals, %d missed them, %d yielded and %d failed, in %.0f core-seconds",
			tuning.Trials[view.TrialMet], tuning.Trials[view.TrialMissed], tuning.Trials[view.TrialYielded],
			tuning.Trials[view.TrialFailed], tuning.CoreSeconds))
	}
}

// explainTuning adds to those rows what has been found, and the last trials.
func explainTuning(text *screen.Page, tuning *view.Tuning) {
	if tuning == nil {
		return
	}
	text.Line("")
	printTuning(text, tuning)
	for _, level := range tuning.Levels {
		text.Row("found", fmt.Sprintf("for %s: %v, which takes %.0f cores and %s",
			display.PerSecond(level.Rate), level.Configuration, level.Cores, humanize.IBytes(uint64(level.MemoryBytes))))
	}
	for _, trial := range tuning.Recent {
		text.Row("tried", fmt.Sprintf("%s %v at %s: %s (%s)",
			localTime(trial.At), trial.Configuration, display.PerSecond(trial.Rate), trial.End, trial.Result))
	}
}

func printTrials(text *screen.Page, trials []view.TrialStatus) {
	for _, trial := range trials {
		if trial.Waiting != "" {
			text.Line("A trial of %s waits: %s.", trial.Pipeline, trial.Waiting)
		} else {
			workers := strings.Join(trial.Workers, ", ")
			text.Line("A trial of %s has %s on %s.", trial.Pipeline, plural.Count(trial.Tasks, "task"), workers)
		}
	}
}
