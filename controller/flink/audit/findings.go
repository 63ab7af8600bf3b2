package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// Skew is worth a word from notableSkew, if the mean subtask had tellingRecords: fewer are uneven by chance.
	notableSkew, tellingRecords = 1.4, 100
	// So is a hot key with notableKey of the records, which few subtasks hide.
	notableKey = 0.1
	// recently is how long a failure stays worth a word.
	recently = time.Hour

	hotKeyRemedy = "To spread a hot key, aggregate in two phases or choose a finer key."
)

// findings puts into words what the figures do not show at a glance.
func (w *watched) findings(job Job, appraisals []scaler.Appraisal) (found []string) {
	say := func(format string, values ...any) { found = append(found, fmt.Sprintf(format, values...)) }
	switch job.Verdict {
	case Unmeasured:
		say("Not measured: %v.", w.doubt)
	case Idle:
		say("No records came, so nothing is known of the size that it needs.")
	default:
		for i, vertex := range job.Vertices {
			seen := w.facts.Job.Vertices[i]
			if found = append(found, vertex.demand(seen)...); vertex.Untimed {
				say("%s is a legacy SourceFunction, which Flink does not time. It is left as it is, and may be the bottleneck.", vertex.Name)
			}
			if vertex.Limit == scaler.LimitKey {
				say("No size lets %s keep up: %s. %s", vertex.Name, appraisals[i].Reason, hotKeyRemedy)
				continue
			}
			if found = append(found, vertex.evenness(seen)...); vertex.Limit != "" {
				say("No size lets %s keep up: %s.", vertex.Name, appraisals[i].Reason)
			}
		}
	}
	found = append(found, recoveryFindings(job.Recovery)...)
	if len(w.failures) > 0 {
		last := w.failures[0]
		if ago := max(w.facts.Job.Now.Sub(last.At), 0); ago < recently {
			say("It failed %v ago: %s.", ago.Round(time.Second), last.Cause)
		}
	}
	return found
}

// recoveryFindings tell what the loss of a TaskManager would cost.
func recoveryFindings(recovery *scaler.Recovery) (found []string) {
	if recovery == nil {
		return nil
	}
	seconds := func(s float64) time.Duration { return time.Duration(math.Ceil(s)) * time.Second }
	if recovery.Worst > 0 {
		found = sentence("If a TaskManager died, it would stand still for about %v, and have caught up after %v at most.",
			seconds(recovery.Start+recovery.Restore), seconds(recovery.Worst))
	}
	if recovery.Unmet != "" {
		return append(found, sentence("It may not recover within %v: %s.", seconds(recovery.Goal), recovery.Unmet)...)
	}
	if needless := view.NeedlessCheckpoints(recovery); needless != "" {
		found = append(found, sentence("For a recovery within %v, %s.", seconds(recovery.Goal), needless)...)
	}
	return found
}

func sentence(format string, values ...any) []string { return []string{fmt.Sprintf(format, values...)} }

// demand tells of the input that waits, or that is not known.
func (v Vertex) demand(seen rest.Vertex) []string {
	source := len(seen.Inputs) == 0
	switch {
	case seen.State == rest.Finished:
		return nil
	case source && v.Backlog == nil && v.Guess:
		return sentence("%s is held back and does not tell its backlog (pendingRecords), so the true load is unknown "+
			"and the advised sizes are a guess. Resize the job, and audit it again.", v.Name)
	case source && v.Backlog == nil:
		return sentence("%s does not tell its backlog (pendingRecords). It is not held back, so its load is taken to be what it read.",
			v.Name)
	case v.backlogged():
		return sentence("%s records wait at %s, %s.", scaler.FormatCount(float64(*v.Backlog)), v.Name, v.outlook())
	case v.Taken == 0:
		return sentence("%s took no records, so it is left as it is.", v.Name)
	}
	return nil
}

// outlook says what becomes of a source's backlog.
func (v Vertex) outlook() string {
	switch gain := v.gain(); {
	case gain < 0:
		return fmt.Sprintf("and %s more each second", scaler.FormatCount(-gain))
	case gain > 0:
		left := time.Duration(min(float64(*v.Backlog)/gain, 1e9)) * time.Second
		return fmt.Sprintf("and will be gone in about %v at the present size", max(left, time.Second))
	default:
		return "and that is not shrinking"
	}
}

// evenness tells of skew.
func (v Vertex) evenness(seen rest.Vertex) []string {
	hottest := slices.MaxFunc(v.Subtasks, func(a, b Subtask) int { return cmp.Compare(a.Records, b.Records) })
	if seen.Keyed() && v.Parallelism == 1 && v.Advised > 1 {
		return sentence("%s has one subtask, which cannot show skew, so its keys are taken to be even.", v.Name)
	}
	if v.Skew < notableSkew && v.HotKeyShare < notableKey || float64(hottest.Records) < tellingRecords*v.Skew {
		return nil
	}
	skew := fmt.Sprintf("%s is skewed: subtask %d gets %.0f%% of the records, %.1f times the mean",
		v.Name, slices.Index(v.Subtasks, hottest), 100*v.Skew/float64(v.Parallelism), v.Skew)
	switch {
	case seen.Keyed() && v.HotKeyShare > 0:
		return sentence("%s, as if one key had %.0f%%. %s", skew, 100*v.HotKeyShare, hotKeyRemedy)
	case len(seen.Inputs) == 0:
		return sentence("%s. Its partitions are uneven, or do not divide evenly among the subtasks.", skew)
	default:
		return sentence("%s.", skew)
	}
}
