package tuning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
)

// How the dataplane answers to its settings. The times are seconds of a core, measured on windows and totals
// of some 100,000 rows at 100,000 records a second, with batches from 16 up and from none to 91% of the state on disk.
const (
	messageCost = 35e-6
	// crossingCost is paid at both ends, for a record that goes to another worker.
	crossingCost = 0.25e-6
	emitCost     = 0.4e-6
	// A row of a window is written once and read in order. Any other is searched for, among more runs the more is on disk.
	spillCost, searchCost = 1.1e-6, 3e-6
	// restoreCost doubles for a row that goes to disk.
	restoreCost, saveCost = 0.65e-6, 0.15e-6
	checkpointStall       = 5 * time.Millisecond
	failoverTime          = 200 * time.Millisecond
	rowBytes              = 120
)

// These are the dataplane's rules.
const (
	workerSlots = 8
	// A batch is at most portionTime of work.
	portionTime = 5e-3
	// The journal holds each change until the next checkpoint, which comes early at fullJournal a task.
	journalRowBytes, fullJournal = 60, 32 << 20
	// indexShare of what is on disk stays in memory.
	indexShare = 0.01
	// Between two searches of the disk, records get four times as long as the first took, up to longestPause.
	searchShare, longestPause = 0.2, 15.0
)

// deployment is a configuration of a subject under a load.
type deployment struct {
	*subject
	trial.Configuration
	rate, workers float64
	// bytes is all the state, and onDisk the share of it that has no room in memory.
	bytes, onDisk float64
}

func (s *subject) at(c trial.Configuration, rate float64) deployment {
	f := deployment{subject: s, Configuration: c, rate: rate}
	f.workers = math.Ceil(f.cores() / float64(cmp.Or(c.Settings.Slots, workerSlots)))
	journal := min(rate*s.state.changes*f.interval().Seconds()*journalRowBytes, f.keepers()*fullJournal)
	if f.bytes = s.state.rows(rate)*rowBytes + journal; c.Settings.Memory > 0 && f.bytes > 0 {
		f.onDisk = max(1-f.workers*float64(c.Settings.Memory)/f.bytes, 0)
	}
	return f
}

func configurationOf(plan pipeline.Plan) trial.Configuration {
	c := trial.Configuration{Tasks: make([]int, len(plan.Stages)), Settings: plan.Settings}
	for i, stage := range plan.Stages {
		c.Tasks[i] = stage.Parallelism
	}
	return c
}

func (f *deployment) cores() (cores float64) {
	for _, tasks := range f.Tasks {
		cores += float64(tasks)
	}
	return cores
}

func (f *deployment) memory() float64 {
	return f.workers*trial.WorkerBytes + f.bytes*(1-f.onDisk+indexShare*f.onDisk)
}

func (f *deployment) keepers() float64 { return float64(f.Tasks[stateful]) }

func (f *deployment) interval() time.Duration { return cmp.Or(f.Settings.Checkpoint, time.Second) }

// fetchCost returns what the disk adds to a row that is due.
func (f *deployment) fetchCost() float64 {
	if f.state.closes {
		return spillCost * f.onDisk
	}
	return searchCost * f.onDisk * f.onDisk * f.onDisk
}

// delay returns the seconds from when the last of a turn's rows falls due until it is written.
func (f *deployment) delay() float64 {
	rows := f.state.rows(f.rate) / f.keepers()
	if f.state.closes {
		return rows * (emitCost + f.fetchCost())
	}
	due := min(f.rate*f.state.changes/f.keepers(), rows)
	searching, utmost := due*f.fetchCost(), min(rows*f.fetchCost()/searchShare, longestPause)
	if searching >= searchShare {
		return due*emitCost + utmost
	}
	// Each pause lets more rows fall due, which lengthens the next search.
	return due*emitCost + min(searching/(1-searching/searchShare), utmost)
}

// cost returns the seconds that a record takes in a stage.
func (f *deployment) cost(stage int) float64 {
	cost, crossing := f.stages[stage].Cost, crossingCost*(1-1/f.workers)
	if cost += crossing * f.stages[stage].FanOut; stage > 0 {
		cost += crossing + messageCost/min(float64(cmp.Or(f.Settings.Batch, pipeline.MaxBatch)), portionTime/cost)
	}
	if stage == stateful {
		cost += spillCost * f.onDisk
		if !f.state.closes {
			cost += f.state.changes * f.fetchCost()
		}
	}
	return cost
}

func (f *deployment) start() time.Duration { return max(failoverTime, f.restart.Pause) }

func (f *deployment) rowRestore() float64 { return restoreCost * (1 + f.onDisk) / f.keepers() }

func (f *deployment) world() simulator.World {
	stages := slices.Clone(f.stages)
	for i := range stages {
		stages[i].Cost = f.cost(i)
	}
	return simulator.World{
		Spec: f.spec, Stages: stages, Restart: f.restart, Delay: seconds(f.delay()),
		Checkpoints: &simulator.Checkpoints{
			Keys: f.state.rows(f.rate), RowBytes: rowBytes, Stall: checkpointStall, RowWork: saveCost / f.keepers(),
			Start: f.start(), RowRestore: f.rowRestore(),
		},
	}
}

// firstWorld has the settings in its Spec, from which a simulated trial takes those that it starts with.
func (f *deployment) firstWorld() simulator.World {
	world, spec := f.world(), *f.spec
	world.Spec, spec.Settings = &spec, f.Settings
	return world
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
