package search

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// safe is the chance of meeting the latency goal that the real pipeline must have under a configuration, to be given it.
	safe = 0.9
	// beyondProof is how much more of its state the real pipeline may have on disk than a trial had.
	beyondProof = 0.1
	// stride is the least share of the state in memory that one step leaves there.
	stride = 0.6
	// margin is the share of the latency goal that the real pipeline is meant to take at most.
	margin = 0.85
	// usualUse is about how full ALPS keeps its tasks.
	usualUse = 0.9
)

// following tells how the real pipeline would do under a configuration. It differs from a trial in two ways:
// the sizes are only a ceiling to ALPS, and the state may be far larger than a recording can build.
type following struct {
	*level
	// running is what carries load now, and expected the load that is asked about.
	running        trial.Configuration
	load, expected float64
	// peak and state are the highest load and the most bytes of late. state is 0 if it is as in trials.
	peak, state float64
	// deepest is the largest share of the state that may be on disk.
	deepest float64
	// Once worked out, tasks holds the sizes for the expected load under the settings in force, and busy how many of them work.
	tasks []int
	busy  []float64
}

func (f *following) shapeAt(c trial.Configuration, load float64) shape {
	state := f.stateBytes
	if f.state > 0 {
		state = f.state * max(load/f.peak, 1)
	}
	return f.realShape(c, load, state)
}

// run returns the shape with the sizes that ALPS would have for the expected load. The work that the settings add
// counts only in its cores: to be safe, neither its latency nor its memory may rest on tasks that ALPS has yet to add.
func (f *following) run(c trial.Configuration) shape {
	if f.tasks == nil {
		for i, busy := range f.busyTasks(new(f.shapeAt(f.running, f.load)), f.load) {
			bounds := f.space.Stages[i]
			added := math.Round(min(busy*(f.expected/f.load-1), float64(bounds.Max)))
			f.tasks = append(f.tasks, bounds.Clamp(f.running.Tasks[i]+int(added)))
		}
		f.busy = f.busyTasks(new(f.shapeAt(trial.Configuration{Tasks: f.tasks, Settings: f.running.Settings}, f.expected)), f.expected)
	}
	tasks := slices.Clone(f.tasks)
	for i, ceiling := range c.Tasks {
		tasks[i] = min(tasks[i], ceiling)
	}
	run, added := f.shapeAt(trial.Configuration{Tasks: tasks, Settings: c.Settings}, f.expected), 0.0
	for i, busy := range f.busyTasks(&run, f.expected) {
		if more := busy - f.busy[i]; c.Tasks == nil || tasks[i] < c.Tasks[i] {
			added += max(more, float64(f.space.Stages[i].Min-tasks[i]))
		}
	}
	run.cores *= 1 + added/float64(sum(tasks))
	return run
}

// chance returns that of meeting the latency goal in a shape that run has returned.
// It allows for the load's recent peak, as far as ALPS would leave that to the tasks that keep the state now.
func (f *following) chance(run *shape) float64 {
	rise, x := f.peak/f.expected, run.features
	for i, busy := range f.busy {
		if f.space.Keyed[i] {
			rise = min(rise, float64(f.tasks[i])/busy)
		}
	}
	x[pressure] += math.Log(max(rise, 1))
	return f.real.predict(&x).below(math.Log(margin))
}

// covers reports whether a trial in one shape says enough about the real pipeline in another.
func covers(tried, run *shape) bool {
	return run.features[spilled] <= tried.features[spilled]+beyondProof
}

// option is a configuration that the real pipeline could be given, and what it would cost.
type option struct {
	trial.Configuration
	cost float64
	// proven says that it is one of the level's findings.
	proven bool
}

func (f *following) price(run *shape) float64 { return math.Exp(f.cost(run, balanced).mean) }

// alone returns the cost under ALPS alone.
func (f *following) alone() float64 {
	return f.price(new(f.run(trial.Configuration{Settings: f.space.Fixed})))
}

// options returns the proven configurations that should hold for the real pipeline, and the safe limits on its memory.
func (f *following) options(e *evidence) (options []option) {
	offer := func(c trial.Configuration, run *shape, proven bool) {
		if onDisk := run.features[spilled]; onDisk <= f.deepest && f.chance(run) >= safe && !e.bars(Trial{c, f.rate}, onDisk) {
			options = append(options, option{c, f.price(run), proven})
		}
	}
	for _, finding := range f.proven {
		if tried, run := f.shape(finding.Configuration), f.run(finding.Configuration); covers(&tried, &run) {
			offer(finding.Configuration, &run, true)
		}
	}
	for _, c := range f.thrifts(e) {
		offer(c, new(f.run(c)), false)
	}
	return options
}

// thrifts returns limits on memory with no ceiling on sizes, the highest first. Each is at most a stride beyond
// what has been seen to do no harm, so the real pipeline gets in steps to where no trial could have shown it.
func (f *following) thrifts(e *evidence) (thrifts []trial.Configuration) {
	const rungsAnOctave, mebibyte = 4, 1 << 20
	if len(f.space.Memories) == 0 {
		return nil
	}
	c := trial.Configuration{Tasks: f.space.largest(), Settings: f.space.Fixed}
	workers := f.space.workers(trial.Configuration{Tasks: f.running.Tasks, Settings: c.Settings})
	least := max(f.state/workers*(1-f.reach(e)), pipeline.MinMemory)
	for rung := math.Floor(rungsAnOctave * math.Log2(min(f.state/workers, mostMemory)/mebibyte)); ; rung-- {
		if c.Settings.Memory = int64(math.Exp2(rung/rungsAnOctave)) * mebibyte; float64(c.Settings.Memory) < least {
			return thrifts
		}
		thrifts = append(thrifts, c)
	}
}

// reach returns the largest share of the state that may go to disk next.
func (f *following) reach(e *evidence) (share float64) {
	pressure := f.load / f.space.keepers(f.running.Tasks)
	for _, seen := range e.LatencySamples {
		if seen.Latency < f.goals.Latency && seen.Rate/f.space.keepers(seen.Configuration.Tasks)*nextLevel >= pressure {
			// Searches of the disk get dearer ever faster, so the strides get shorter.
			share = max(share, 1-stride*(1-f.space.onDisk(seen.Configuration, seen.State)))
		}
	}
	for _, finding := range f.proven {
		share = max(share, f.space.onDisk(finding.Configuration, f.stateBytes))
	}
	return share
}
