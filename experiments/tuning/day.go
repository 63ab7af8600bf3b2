package tuning

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

// historyDays is how many days before the one that is played ALPS has seen.
const historyDays = 14

// day is one pipeline on one day of a trace.
type day struct {
	*subject
	name          string
	history, load trace.Series
	peaks

	// plain and fixed are those of the peaks, and alone is that of ALPS.
	plain, fixed, alone, tuned account
	trials, changes            int
	undone                     int
}

// peaks holds the cheapest configurations of a grid that meet both goals at the peak.
type peaks struct {
	// sized has the engine's own batches, memory and slots, and best is of the whole grid.
	sized, best trial.Configuration
}

// account is how a policy did over a day.
type account struct {
	simulator.Result
	// cores and memory hold the mean of each step of the load, trials included.
	cores, memory []float64
}

// middleDay returns the day in the middle of a trace, or the next that has any load, and the days before it.
// Both are scaled so that the day has the peak.
func middleDay(source scaling.Trace, peak float64) (history, load trace.Series) {
	steps := min(max(int(contest.Day/source.Step), 1), len(source.Values))
	days := (len(source.Values) + steps - 1) / steps
	var first int
	for later := range days {
		// A last day that is short is filled from the one before.
		if first = min((days/2+later)%days*steps, len(source.Values)-steps); slices.Max(source.Values[first:first+steps]) > 0 {
			break
		}
	}
	scale := peak / slices.Max(source.Values[first:first+steps])
	part := func(from, to int) trace.Series {
		values := floats.ScaleTo(make([]float64, to-from), scale, source.Values[from:to])
		return trace.Series{Start: source.Time(from), Step: source.Step, Values: values}
	}
	return part(max(first-historyDays*steps, 0), first), part(first, first+steps)
}

func (d *day) run(ctx context.Context) {
	d.plain, d.fixed, d.alone = d.setAside(d.sized), d.setAside(d.best), d.newAccount()
	d.play(ctx, &d.alone, d.alps())

	d.tuned = d.newAccount()
	space := search.NewSpace(d.spec, search.Limits{Slots: workerSlots})
	t := &tuned{
		ALPS: d.alps(), subject: d.subject, search: search.New(space, d.spec.Goals, 1), random: rand.New(rand.NewPCG(1, 1)),
		room: 2 * int(new(d.at(d.sized, d.peak)).cores()),
		bill: func(at time.Time, cores, memory float64, length time.Duration) {
			d.spread(d.tuned.cores, at, length, cores)
			d.spread(d.tuned.memory, at, length, memory)
		},
	}
	d.play(ctx, &d.tuned, t)
	d.trials, d.changes, d.undone = t.trials, t.changes, t.undone
}

// setAside returns the account of a fixed configuration, which holds all day what it needs at the peak.
func (d *day) setAside(c trial.Configuration) account {
	f, steps := d.at(c, d.peak), len(d.load.Values)
	return account{cores: slices.Repeat([]float64{f.cores()}, steps), memory: slices.Repeat([]float64{f.memory()}, steps)}
}

func (d *day) alps() *scaler.ALPS {
	alps := scaler.New(d.spec)
	if len(d.history.Values) > 0 {
		alps.Recall(scaler.Memory{}.WithHistory(d.history))
	}
	return alps
}

// morning returns the fixed sizes in proportion to the first load, since the pipeline was running before the day began.
func (d *day) morning() (c trial.Configuration) {
	for _, tasks := range d.sized.Tasks {
		c.Tasks = append(c.Tasks, 1+int(float64(tasks)*d.load.Values[0]/d.peak))
	}
	return c
}

func (d *day) newAccount() account {
	return account{cores: make([]float64, len(d.load.Values)), memory: make([]float64, len(d.load.Values))}
}

// failures has a worker die in the middle of the peak, and three times besides.
func (d *day) failures() []time.Duration {
	length := time.Duration(len(d.load.Values)) * d.load.Step
	atPeak := time.Duration(floats.MaxIdx(d.load.Values))*d.load.Step + d.load.Step/2
	failures := []time.Duration{atPeak}
	for _, share := range []float64{0.21, 0.52, 0.83} {
		if at := time.Duration(share * float64(length)); (at - atPeak).Abs() > 2*d.spec.Goals.Recovery {
			failures = append(failures, at)
		}
	}
	slices.Sort(failures)
	return failures
}

// scalingPolicy is ALPS, tuned or not.
type scalingPolicy interface {
	controller.Policy
	simulator.Recoverer
}

// metered tells the time before each decision, so that what was in force until then can be charged.
type metered struct {
	scalingPolicy
	tell func(time.Time)
}

func (m metered) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	m.tell(observation.At)
	return m.scalingPolicy.Decide(plan, observation)
}

func (d *day) play(ctx context.Context, a *account, p scalingPolicy) {
	present, step, billed := d.at(d.morning(), d.load.Values[0]), 0, d.load.Start
	bill := func(until time.Time) {
		d.spread(a.memory, billed, until.Sub(billed), present.memory())
		billed = until
	}
	a.Result = simulator.Trial{
		Context: ctx, World: present.world(), First: present.Plan(d.spec).Stages, Load: d.load, Failures: d.failures(),
		Policy: metered{p, bill},
		Respond: func(plan pipeline.Plan, rate float64) simulator.World {
			present = d.at(configurationOf(plan), rate)
			return present.world()
		},
		OnStep: func(done simulator.Step) {
			a.cores[step] += done.Tasks
			step++
			bill(d.load.Time(step))
		},
	}.Run()
}

// spread adds an amount that is held for a while to the means of the steps.
func (d *day) spread(means []float64, from time.Time, length time.Duration, amount float64) {
	start := from.Sub(d.load.Start).Seconds() / d.load.Step.Seconds()
	end := min(start+length.Seconds()/d.load.Step.Seconds(), float64(len(means)))
	for step := int(start); float64(step) < end; step++ {
		means[step] += amount * (min(end, float64(step+1)) - max(start, float64(step)))
	}
}

func (a *account) meanCores() float64  { return stat.Mean(a.cores, nil) }
func (a *account) meanMemory() float64 { return stat.Mean(a.memory, nil) }

// slowest returns the longest recovery.
func (a *account) slowest() (longest time.Duration) {
	for _, recovery := range a.Recoveries {
		longest = max(longest, recovery.Took)
	}
	return longest
}

func (a *account) meets(goals pipeline.Goals) bool {
	return a.OnTime() >= policy.Punctual && a.slowest() <= goals.Recovery
}
