package controller

import (
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
)

// stageMeter sums up the observations of one stage.
type stageMeter struct {
	open, last  stageWindow
	taskSeconds float64
	// reads marks a source, and live one at which records have been seen to arrive.
	reads, live bool
	// backlog is the latest. It is set if the source tells its demand.
	backlog int64
	tells   bool

	tasks     []taskMeter
	inputs    []struct{ open, last int64 }
	watermark *pipeline.Watermark
	keys      keyMeter
	peak      peak
}

type taskMeter struct {
	open, last effort
	state      view.StateSize
}

// effort is what some tasks did in the time that they had together.
type effort struct {
	records                 int64
	taskTime, busy, blocked time.Duration
}

type stageWindow struct {
	effort
	arrived int64
}

func (e *effort) add(task *pipeline.TaskObservation, interval time.Duration) {
	*e = effort{e.records + task.Records, e.taskTime + interval, e.busy + task.Busy + task.Upkeep, e.blocked + task.Blocked}
}

func (s *stageMeter) observe(stage *pipeline.StageObservation, interval time.Duration) {
	s.tasks, s.inputs, s.watermark = sized(s.tasks, len(stage.Tasks)), sized(s.inputs, len(stage.Received)), stage.Watermark
	for i := range stage.Tasks {
		task := &stage.Tasks[i]
		s.open.add(task, interval)
		s.tasks[i].open.add(task, interval)
		s.tasks[i].state = view.StateSize{Rows: task.StateRows, MemoryBytes: task.StateBytes, DiskBytes: task.SpilledBytes}
	}
	for i, records := range stage.Received {
		s.inputs[i].open += records
	}
	if s.tells = stage.Source != nil && !stage.Source.Unknown; s.tells {
		s.open.arrived += stage.Source.Arrived
		s.backlog, s.live = stage.Source.Backlog, s.live || stage.Source.Arrived > 0
	}
}

// sized cuts values to a length, or adds zeros.
func sized[T any](values []T, length int) []T {
	return append(values[:min(len(values), length)], make([]T, max(length-len(values), 0))...)
}

func (s *stageMeter) closeWindow() {
	s.last, s.open, s.taskSeconds = s.open, stageWindow{}, s.taskSeconds+s.open.taskTime.Seconds()
	for i := range s.tasks {
		s.tasks[i].last, s.tasks[i].open = s.tasks[i].open, effort{}
	}
	for i := range s.inputs {
		s.inputs[i].last, s.inputs[i].open = s.inputs[i].open, 0
	}
}

// hottest returns the share of the last window for which its busiest task worked.
func (s *stageMeter) hottest() (share float64) {
	for _, task := range s.tasks {
		share = max(share, shareOf(task.last.busy, task.last.taskTime))
	}
	return share
}

// reading describes the last window, which had that length.
func (s *stageMeter) reading(window time.Duration) view.StageReading {
	reading := view.StageReading{
		Work: s.last.work(window), Hottest: s.hottest(), Keys: s.keys.keys(), Watermark: s.watermark,
	}
	for _, input := range s.inputs {
		reading.Received = append(reading.Received, rateOf(input.last, window))
	}
	for _, task := range s.tasks {
		reading.Tasks = append(reading.Tasks, view.TaskReading{Work: task.last.work(task.last.taskTime), State: task.state})
	}
	return reading
}

func (e effort) work(window time.Duration) view.Work {
	return view.Work{Rate: rateOf(e.records, window), Busy: shareOf(e.busy, e.taskTime), Blocked: shareOf(e.blocked, e.taskTime)}
}

func rateOf(records int64, window time.Duration) float64 {
	return float64(records) / max(window, 1).Seconds()
}

// shareOf is at most 1. Work is counted when a batch is done, so a window can hold a little more than its length.
func shareOf(part, whole time.Duration) float64 { return min(float64(part)/float64(max(whole, 1)), 1) }
