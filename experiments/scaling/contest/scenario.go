// Package contest sets ALPS against its rivals in the simulator, and reports how each did.
package contest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

// The policies that are no rivals.
const (
	ALPS        = "ALPS"
	Clairvoyant = "clairvoyant"
)

const tuned = "tuned"

// Day is the length of a day that is not played faster than it happened.
const Day = 24 * time.Hour

// Scenario is what every policy faces.
type Scenario struct {
	Name  string
	World simulator.World
	// Load is in records a second, and has a Step and no gaps.
	Load trace.Series
	// Day is how long a day of the load takes to play. The rivals' times shrink with it.
	Day time.Duration
}

// Entry is a policy with its settings.
type Entry struct {
	Policy string
	// Variant is empty for a policy as it was published. Settings lists those that were searched for.
	Variant, Settings string
	// New makes the policy afresh, and First is the plan that it starts on.
	New   func(*pipeline.Spec) controller.Policy
	First []pipeline.StagePlan
	// period is that of its loop, or 0 if it looks at every observation.
	period time.Duration
}

// Outcome is how an entry did.
type Outcome struct {
	Entry
	simulator.Result
	// Steps has an entry for each step of the load, if they were kept.
	Steps []simulator.Step
}

// Duration returns how long the load lasts.
func (c *Scenario) Duration() time.Duration { return time.Duration(len(c.Load.Values)) * c.Load.Step }

// ALPS returns the entry of ALPS, from a cold start.
func (c *Scenario) ALPS() Entry {
	return Entry{
		Policy: ALPS, First: scaler.FirstStages(c.World.Spec, 1),
		New: func(spec *pipeline.Spec) controller.Policy { return scaler.New(spec) },
	}
}

// Play simulates an entry. The outcome means nothing once ctx is done.
func (c *Scenario) Play(ctx context.Context, entry Entry, keepSteps bool) Outcome {
	outcome := Outcome{Entry: entry}
	trial := simulator.Trial{
		Context: ctx, World: c.World, Load: c.Load, Policy: entry.New(c.World.Spec), First: entry.First, Period: entry.period,
	}
	if keepSteps {
		trial.OnStep = func(step simulator.Step) { outcome.Steps = append(outcome.Steps, step) }
	}
	outcome.Result = trial.Run()
	return outcome
}

// Bound returns the outcome of the clairvoyant, which is computed and not played.
func (c *Scenario) Bound(ctx context.Context) (Outcome, error) {
	// Means over longer steps can only lower the bound, and keep its search short.
	const mostPlannedSteps = 150_000
	known, restart := c.hindsight(), c.World.Restart
	if merged := (len(known.Rates) + mostPlannedSteps - 1) / mostPlannedSteps; restart != (pipeline.Restart{}) {
		known.Step *= time.Duration(merged)
		known.Rates = c.Load.Resample(known.Step).Values
	}
	bound, err := known.Clairvoyant(ctx, c.World.Spec.Goals.Latency, restart.Pause, restart.Startup)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Entry: Entry{Policy: Clairvoyant}, Steps: make([]simulator.Step, len(c.Load.Values))}
	outcome.TaskSeconds, outcome.Rescales = bound.TaskSeconds, len(bound.Changes)-1
	changes := bound.Changes
	for row, rate := range c.Load.Values {
		for len(changes) > 1 && changes[1].At <= time.Duration(row)*c.Load.Step {
			changes = changes[1:]
		}
		for _, tasks := range changes[0].Sizes {
			outcome.Steps[row].Tasks += float64(tasks)
		}
		outcome.Records += rate * c.Load.Step.Seconds()
	}
	outcome.Late = outcome.Records * (1 - bound.OnTime)
	return outcome, nil
}

func (c *Scenario) hindsight() policy.Hindsight {
	work := c.World.Flows()
	for i := range work {
		work[i] *= c.World.Stages[i].Seconds(1)
	}
	return policy.Hindsight{Graph: policy.GraphOf(c.World.Spec), Rates: c.Load.Values, Step: c.Load.Step, Work: work}
}

// sample returns a scenario of so many whole days, evenly spread from the quietest to the busiest, if that at least halves it.
func (c *Scenario) sample(count int) *Scenario {
	stepsADay := int(c.Day / c.Load.Step)
	if stepsADay == 0 || len(c.Load.Values) < 2*count*stepsADay {
		return c
	}
	days := slices.Collect(slices.Chunk(c.Load.Values[:len(c.Load.Values)/stepsADay*stepsADay], stepsADay))
	byPeak, peaks := make([]int, len(days)), make([]float64, len(days))
	for day := range days {
		byPeak[day], peaks[day] = day, slices.Max(days[day])
	}
	slices.SortStableFunc(byPeak, func(a, b int) int { return cmp.Compare(peaks[a], peaks[b]) })
	chosen := make([]int, count)
	for i := range chosen {
		chosen[i] = byPeak[i*(len(days)-1)/(count-1)]
	}
	slices.Sort(chosen)
	sample := *c
	sample.Load.Values = nil
	for _, day := range chosen {
		sample.Load.Values = append(sample.Load.Values, days[day]...)
	}
	return &sample
}
