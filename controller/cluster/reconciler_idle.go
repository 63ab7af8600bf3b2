package cluster

import (
	"cmp"
	"slices"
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

// small reports whether a pipeline has one task for each stage, and the user has chosen neither sizes nor workers.
func small(record *raftstore.Pipeline) bool {
	return oneTaskEach(record.Plan.Stages) && len(record.Pins)+len(record.Placed)+len(record.Owed) == 0
}

func oneTaskEach(stages []pipeline.StagePlan) bool { return pipeline.CountTasks(stages) == len(stages) }

// mayIdle reports whether a pipeline takes no slots for as long as it is idle.
func mayIdle(spec *pipeline.Spec, record *raftstore.Pipeline) bool {
	return small(record) && spec.Endless() && !spec.Spread
}

// startsIdle reports whether a pipeline is taken for idle until it is seen to work.
func (l *leader) startsIdle(spec *pipeline.Spec, record *raftstore.Pipeline) bool {
	return mayIdle(spec, record) && !record.Group && l.pipelines() > fewPipelines
}

// placeIdle puts all tasks of an idle pipeline on the worker that has the fewest, among those that could let it work.
func (f fleet) placeIdle(stages []pipeline.StagePlan) ([]pipeline.StagePlan, bool) {
	roomy := slices.DeleteFunc(slices.Clone(f.workers), func(worker standing) bool { return worker.free() < len(stages) })
	if len(roomy) == 0 {
		return nil, false
	}
	host := slices.MinFunc(roomy, func(a, b standing) int {
		return cmp.Compare((a.tasks+a.idle)*b.Slots, (b.tasks+b.idle)*a.Slots)
	})
	stages = slices.Clone(stages)
	for i := range stages {
		stages[i].Workers = []string{host.Name}
	}
	return stages, true
}

// overbooked returns a worker on which a pipeline has woken to find no slots, if there is one. A pin wakes it too.
func (f fleet) overbooked(record *raftstore.Pipeline) string {
	for _, worker := range f.workers {
		if _, there := record.Crew[worker.Name]; there && worker.tasks > worker.Slots && oneTaskEach(record.Plan.Stages) {
			return worker.Name
		}
	}
	return ""
}

// toggleIdle has a pipeline give up its slots, or take them.
func (r *reconciler) toggleIdle(record raftstore.Pipeline) error {
	record.Idle = !record.Idle
	return r.exclusively(func() error { return r.put(r.term, record) })
}
