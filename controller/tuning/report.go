package tuning

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/scaler"
)

// keptTrials is how many of the last trials are shown.
const keptTrials = 10

func emptyLog() view.TuningLog { return view.TuningLog{Trials: map[string]int{}} }

// report says how tuning stands. obstacle is why no trial may start, if one may not, and room what it could have.
func (t *tuner) report(obstacle string, room int) *view.Tuning {
	report := &view.Tuning{Levels: t.levels, TuningLog: t.log}
	if t.applied() {
		report.Applied = new(view.ConfigurationOf(t.ceilings(), t.search.Applied().Settings))
		if t.Spec.Advise {
			report.LastChange = "advice, not applied: " + report.LastChange
		}
	}
	switch next := &t.trials.running; {
	case obstacle != "":
		report.State, report.Reason = view.TuningWaiting, obstacle
	case !t.trials.busy():
		report.State = view.TuningSettled
		report.Reason = fmt.Sprintf("no trial of up to %d tasks promises enough for now, or trials have used their budget", room)
	case t.trials.recorded.Load():
		report.State, report.Reason = view.TuningTrying, atRate(described(next.Configuration), next.Rate)
	default:
		report.State, report.Reason = view.TuningRecording, "its input is being recorded for a trial"
	}
	return report
}

// note enters a trial in the log. Reports share the log's map and slice, so it makes new ones.
func (t *tuner) note(ended result) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	entry := view.PastTrial{At: now, Rate: ended.Rate, Configuration: described(ended.Configuration)}
	switch outcome := ended.outcome; {
	case errors.Is(ended.err, trial.ErrYielded):
		entry.End, entry.Result = view.TrialYielded, ended.err.Error()
	case ended.err != nil:
		entry.End, entry.Result = view.TrialFailed, ended.err.Error()
	case outcome.Meets(t.Spec.Goals):
		entry.End, entry.Result = view.TrialMet, measured(outcome)
	default:
		entry.End, entry.Result = view.TrialMissed, measured(outcome)
	}
	counts := map[string]int{}
	maps.Copy(counts, t.log.Trials)
	counts[entry.End]++
	t.log.Trials, t.log.CoreSeconds = counts, t.log.CoreSeconds+ended.outcome.Cores*ended.outcome.Took.Seconds()
	t.log.Recent = slices.Concat(t.log.Recent[max(len(t.log.Recent)-keptTrials+1, 0):], []view.PastTrial{entry})
	t.Tell(fmt.Sprintf("trial of %s: %s (%s)", atRate(entry.Configuration, entry.Rate), entry.End, entry.Result))
}

func atRate(configuration view.Configuration, rate float64) string {
	return fmt.Sprintf("%v at %s/s", configuration, scaler.FormatCount(rate))
}

func measured(outcome trial.Outcome) string {
	recovery := "no recovery"
	if outcome.Recovered {
		recovery = fmt.Sprint("recovery ", outcome.Recovery.Round(10*time.Millisecond))
	}
	return fmt.Sprintf("latency %v, %s, up to %s/s",
		outcome.Latency.Round(100*time.Microsecond), recovery, scaler.FormatCount(outcome.Throughput))
}

func described(configuration trial.Configuration) view.Configuration {
	return view.ConfigurationOf(configuration.Tasks, configuration.Settings)
}

func levelsOf(summary search.Summary) (levels []view.Level) {
	for _, found := range summary.Levels {
		levels = append(levels, view.Level{
			Rate: found.Rate, Configuration: described(found.Configuration), Cores: found.Cores, MemoryBytes: found.Memory,
		})
	}
	return levels
}
