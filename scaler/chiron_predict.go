package scaler

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/recovery"
)

// Recovery is what would follow the death of the worker that is worst to lose. Its times are in seconds.
type Recovery struct {
	Goal float64 `json:"goal_seconds"`
	// Expected is for a death now, and Worst for one just before a checkpoint counts. Each is absent if the backlog would never go.
	Expected float64 `json:"expected_seconds,omitempty"`
	Worst    float64 `json:"worst_seconds,omitempty"`
	// Start, Restore and CatchUp are the parts of Expected. It would catch up with so many Tasks, which take Capacity.
	Start    float64 `json:"start_seconds"`
	Restore  float64 `json:"restore_seconds"`
	CatchUp  float64 `json:"catch_up_seconds,omitempty"`
	Tasks    int     `json:"catch_up_tasks"`
	Capacity float64 `json:"catch_up_capacity"`
	// Silence is how much later a worker that falls silent is noticed.
	Silence float64 `json:"silence_seconds,omitempty"`
	// Interval is the longest time between two checkpoints, each of which holds records up for Stall and takes Work of a core.
	Interval float64 `json:"checkpoint_interval_seconds"`
	Stall    float64 `json:"checkpoint_stall_seconds"`
	Work     float64 `json:"checkpoint_work_seconds"`
	// Checkpoints counts from the start, the last edit or the last change of leader.
	Checkpoints recovery.Totals `json:"checkpoints"`
	// Affords is the longest interval that would keep both goals, if any would.
	Affords float64 `json:"longest_interval_seconds,omitempty"`
	// Alone says that no other worker could take over, so the times count from when there is one.
	Alone bool `json:"alone,omitempty"`
	// Unmet says why the goal may be missed, and what to do.
	Unmet string `json:"unmet,omitempty"`
	// Last is the latest real failure.
	Last *recovery.Outcome `json:"last,omitempty"`
}

// Foresee predicts a recovery from one observation, which was made under plan. It returns
// nil for a job that takes no checkpoints or does not tell its arrivals, and fails as Appraise does.
func Foresee(spec *pipeline.Spec, plan pipeline.Plan, observation pipeline.Observation) (*Recovery, error) {
	a, total, err := glance(spec, plan, observation)
	if err != nil {
		return nil, err
	}
	a.chiron.follow(total.arrivals)
	a.chiron.observe(plan, &observation, "")
	return a.chiron.predict(plan.Settings.Checkpoint), nil
}

// Outage returns for how long a failure stops the pipeline, as placement needs it.
func (a *ALPS) Outage() (pace recovery.Pace) {
	c := &a.chiron
	if !c.knows() {
		return recovery.Pace{Start: c.model.Expect(recovery.Failure{}).Start}
	}
	failure, rows := c.failure(c.catchUpAt(0), 0), 0.0
	for _, s := range a.stages {
		rows += s.activity.latest.rows
	}
	terms := c.model.Expect(failure)
	if pace.Start = terms.Start; rows > 0 {
		pace.Row = terms.Restore * failure.State.Cores / rows
	}
	return pace
}

// predict returns nil until there is one. It is for a plan that has this interval.
func (c *chiron) predict(interval time.Duration) *Recovery {
	if !c.knows() {
		return nil
	}
	interval, rate := c.kept(interval), c.rate
	choice, tariff := c.choice(), c.costs.At(rate)
	behind := c.behind()
	now := c.catchUpAfter(behind)
	terms, cost := c.model.Expect(c.failure(now, rate)), tariff(interval.Seconds())
	oldest := max(rate*tariff.Oldest(interval.Seconds()), behind)
	worst := max(c.model.Expect(c.failure(c.catchUpAfter(oldest), rate)).Seconds(oldest), terms.Seconds(behind))
	r := &Recovery{
		Goal: c.spec.Goals.Recovery.Seconds(), Expected: shown(terms.Seconds(behind)), Worst: shown(worst),
		Start: shown(terms.Start), Restore: shown(terms.Restore), CatchUp: shown(terms.CatchUp(behind)),
		Tasks: now.tasks(), Capacity: math.Round(terms.Capacity), Silence: c.reserve.Silence.Seconds(),
		Interval: interval.Seconds(), Stall: shown(cost.Stall), Work: shown(cost.Work), Affords: choice.Longest().Seconds(),
		Checkpoints: c.costs.Totals, Alone: c.reserve.Alone,
	}
	if worst > r.Goal {
		r.Unmet = c.whyUnmet(choice, terms, interval)
	} else if c.reserve.Alone {
		r.Unmet = "a failure would last until there is another " + c.machine() + ": start one now"
	}
	if last := c.model.Last; !last.At.IsZero() {
		r.Last = &last
	}
	return r
}

// shown rounds seconds to microseconds, and gives 0 for a time that never ends.
func shown(seconds float64) float64 {
	if !(seconds < math.MaxFloat32) {
		return 0
	}
	return math.Round(seconds*1e6) / 1e6
}

func (c *chiron) machine() string {
	if c.failover != nil {
		return "TaskManager"
	}
	return "worker"
}

// whyUnmet names the first cause that would have to go.
func (c *chiron) whyUnmet(choice *recovery.Choice, terms recovery.Terms, interval time.Duration) string {
	meets := func(interval time.Duration) bool { return choice.Worst(choice.Expected, interval) <= choice.Goal }
	switch goal := c.spec.Goals.Recovery.Seconds(); {
	case terms.Start >= goal:
		return fmt.Sprintf("noticing a failure and starting again takes %s: raise goals.recovery", formatSeconds(terms.Start))
	case terms.Outage() >= goal:
		return fmt.Sprintf("restoring its state takes %s: keep less of it, or raise goals.recovery", formatSeconds(terms.Restore))
	case meets(interval):
		return fmt.Sprintf("%s records have yet to be read or saved: wait until it has caught up", FormatCount(max(c.behind(), 0)))
	case meets(choice.Shortest()):
		return c.whyTooFarApart(choice, interval)
	case meets(pipeline.ShortestCheckpoint):
		return fmt.Sprintf("checkpoints less than %v apart would cost too much: raise goals.recovery or goals.latency",
			choice.Shortest())
	default:
		return fmt.Sprintf("it could take only %s/s while %s/s arrive, since %s",
			FormatCount(choice.Expected.Capacity), FormatCount(choice.Expected.Rate), c.explainLimit(c.fastestCatchUp()))
	}
}

// whyTooFarApart says what keeps the interval from being one that would meet the goal.
func (c *chiron) whyTooFarApart(choice *recovery.Choice, interval time.Duration) string {
	best := choice.Best()
	apart := fmt.Sprintf("its checkpoints are %v apart, and should be %v", interval, best)
	switch {
	case c.spec.Settings.Checkpoint > 0:
		return fmt.Sprintf("its file has checkpoints %v apart: shorten or remove settings.checkpoint", interval)
	case best == 0:
		return fmt.Sprintf("even checkpoints %v apart would leave no time to spare: raise goals.recovery", choice.Shortest())
	case c.spec.Group:
		return apart + ", but a group keeps its interval: raise goals.recovery"
	case c.spec.Advise:
		return apart + ", but it only takes advice: shorten the interval, or raise goals.recovery"
	case c.spec.Adopts() && c.frozen:
		return apart + ", but scaling is frozen: run tsalps unfreeze"
	default:
		return apart + ": let the controller act"
	}
}

func (c *chiron) explainLimit(z catchUp) string {
	switch s := z.narrowest; {
	case z.limit == LimitSlots:
		return "too few slots would be left: start a " + c.machine()
	case s == nil:
		return "the processor is the limit: use more cores"
	case z.limit == LimitSink:
		return fmt.Sprintf("its sink %s takes no more: speed that up, or raise goals.recovery", s.sinkName())
	case c.frozen:
		return "scaling is frozen: run tsalps unfreeze"
	case c.spec.Advise:
		return "it only takes advice: give " + s.Name + " more tasks"
	case !c.grows() && s.current.tasks < s.useful:
		return s.Name + " has yet to get more tasks: wait for that, or raise goals.recovery"
	case z.limit == LimitCores:
		return "the processor is the limit: use more cores"
	case z.limit == LimitBounds && s.limit != LimitKey:
		return fmt.Sprintf("%s may have only %s: raise its parallelism, or remove its pin", s.Name, countTasks(s.bounds.Max))
	default:
		return "more tasks would not help " + s.Name + ": raise goals.recovery"
	}
}

// formatSeconds keeps about three digits.
func formatSeconds(seconds float64) string {
	switch length := duration(seconds); {
	case length < time.Second:
		return length.Round(time.Millisecond).String()
	case length < time.Minute:
		return length.Round(time.Second / 10).String()
	default:
		return length.Round(time.Second).String()
	}
}

// DescribeOutcome says how a real recovery went, in one line.
func DescribeOutcome(o *recovery.Outcome) string {
	took, predicted := "caught up "+formatSeconds(o.Seconds), "it was not expected to"
	if o.Unfinished {
		took = "still behind " + formatSeconds(o.Seconds)
	}
	if o.Predicted > 0 {
		predicted = formatSeconds(o.Predicted) + " was predicted"
	}
	line := fmt.Sprintf("%s after the failure, and %s; output stopped for %s, against %s",
		took, predicted, formatSeconds(o.Outage), formatSeconds(o.PredictedOutage))
	if o.Delay > 0 {
		line += ", of which " + formatSeconds(o.Delay) + " passed before it could start again"
	}
	return line
}
