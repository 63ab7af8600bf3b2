package cluster

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// A pipeline is busy once a task works for busyShare of a second, and idle once all have stayed below idleShare for idleAfter.
	busyShare, idleShare = 0.1, 0.03
	idleAfter            = 5 * time.Second
	// In a cluster of more than fewPipelines, a small one starts as idle. Were each to be tried first, thousands would take minutes.
	fewPipelines = 16
	// idleCheckpoint is the time between its first checkpoints, unless the recovery goal is under intervalsInGoal of those.
	// Should it prove busy, the goal has to cover the outage and the catching up as well as the input since the checkpoint.
	idleCheckpoint, intervalsInGoal = 10 * time.Second, 3
)

// activity is how much the live attempt of a pipeline has been seen to work.
type activity struct {
	// elapsed and worked are those of the open window. calm is the length of the last windows, if they were idle.
	elapsed, worked, calm time.Duration
	// busy is the verdict on the last window.
	busy bool
	// silent says that the last observation had no input at all.
	silent bool
}

func (a *activity) observe(observation *pipeline.Observation) {
	var hottest time.Duration
	for _, stage := range observation.Stages {
		for _, task := range stage.Tasks {
			hottest = max(hottest, task.Busy+task.Upkeep)
		}
	}
	a.elapsed, a.worked, a.silent = a.elapsed+observation.Interval, a.worked+hottest, observation.Silent()
	if a.elapsed < time.Second {
		return
	}
	share := a.worked.Seconds() / a.elapsed.Seconds()
	if a.calm += a.elapsed; share >= idleShare {
		a.calm = 0
	}
	a.busy, a.elapsed, a.worked = share >= busyShare, 0, 0
}

// idle says whether a pipeline that may be idle is so now, given whether it was.
func (a *activity) idle(was bool) bool { return was && !a.busy || a.calm >= idleAfter }

// mayIdle reports whether a pipeline takes no slots for as long as it is idle.
func mayIdle(spec *pipeline.Spec, record *raftstore.Pipeline) bool {
	return record.Small() && spec.Endless() && !spec.Spread
}

// startsIdle reports whether a pipeline is taken for idle until it is seen to work.
func (l *leader) startsIdle(spec *pipeline.Spec, record *raftstore.Pipeline) bool {
	return mayIdle(spec, record) && !record.Group && l.pipelines() > fewPipelines
}

// firstSettings are those of a pipeline of which ALPS knows nothing yet. Hundreds that each took a checkpoint
// every second would swamp the store, so one that starts as idle takes few. ALPS has it take more if its load needs that.
func (l *leader) firstSettings(spec *pipeline.Spec, record *raftstore.Pipeline) pipeline.Settings {
	if record.Attempt > 0 || spec.Advise || !l.startsIdle(spec, record) {
		return pipeline.Settings{}
	}
	return pipeline.Settings{Checkpoint: min(spec.Goals.Recovery/intervalsInGoal, idleCheckpoint).Truncate(time.Second)}
}

// toggleIdle has a pipeline give up its slots, or take them.
func (r *reconciler) toggleIdle(record raftstore.Pipeline) error {
	record.Idle = !record.Idle
	return r.exclusively(func() error { return r.put(r.term, record) })
}
