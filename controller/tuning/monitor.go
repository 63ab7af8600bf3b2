package tuning

import (
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// lookahead is how long before a forecast load its trials may start.
	lookahead = 10 * time.Minute
	// The load is the mean of loadPoints seconds, unless the last is surge times that.
	loadPoints, surge = 5, 1.5
)

// goalMonitor tells a goal that the configuration breaks from one that a failure or an outside fault does.
type goalMonitor struct {
	attempt uint64
	// Failures up to failedAt have been judged, or came before this tuner.
	failedAt time.Time
	// upsetAt is when the pipeline last had cause to fall behind, unless it has since been seen to be on time.
	upsetAt time.Time
	// recoverable says that the recovery goal could be met at the last look.
	recoverable bool
}

// situation returns false if the pipeline has not been measured of late. It leaves Room to the caller.
func (v *goalMonitor) situation(p *view.Picture) (now search.Situation, known bool) {
	if p.Record.Attempt != v.attempt || len(p.Seen.Troubles) > 0 || !p.Measured() {
		v.attempt, v.upsetAt, v.recoverable = p.Record.Attempt, p.At, false
	}
	if !p.Measured() {
		return now, false
	}
	slow := v.recoversSlowly(p)
	now = search.Situation{At: p.At, Load: loadOf(p.Readings.Recent), Ahead: peakAhead(p)}
	last := p.Readings.Recent[len(p.Readings.Recent)-1]
	now.Latency = time.Duration(float64(max(last.Latency, last.Lag)) * float64(time.Second))
	for _, stage := range p.Readings.Stages {
		for _, task := range stage.Tasks {
			now.State += task.State.MemoryBytes + task.State.DiskBytes
		}
	}
	// What is not in force breaks nothing.
	now.Broken = (v.late(p) || slow) && !p.Spec.Advise
	for _, stage := range p.Record.Plan.Stages {
		now.Tasks = append(now.Tasks, stage.Parallelism)
	}
	if outlook := p.Standing.Numbers.Outlook; outlook != nil {
		now.Pause = time.Duration(outlook.Pause * float64(time.Second))
	}
	return now, true
}

// late reports whether the latency goal is broken. After an upset, the pipeline has as long as its recovery goal to be on time.
func (v *goalMonitor) late(p *view.Picture) bool {
	last, late := p.Readings.Recent[len(p.Readings.Recent)-1], p.Late(1)
	if !late && last.At.Sub(v.upsetAt).Seconds() > float64(last.Seconds) {
		v.upsetAt = time.Time{}
	}
	return late && p.At.Sub(v.upsetAt) > p.Spec.Goals.Recovery
}

// recoversSlowly reports whether the recovery goal has just been missed, or has just come out of reach.
func (v *goalMonitor) recoversSlowly(p *view.Picture) bool {
	recovery := p.Standing.Numbers.Recovery
	if recovery == nil {
		return false
	}
	recoverable := recovery.Worst > 0 && recovery.Worst <= recovery.Goal
	slow := v.recoverable && !recoverable
	if last := recovery.Last; last != nil && last.At.After(v.failedAt) {
		v.failedAt, slow = last.At, slow || last.Seconds > recovery.Goal
	}
	v.recoverable = recoverable
	return slow
}

func loadOf(recent []view.Point) float64 {
	var records, seconds float64
	for _, point := range recent[max(len(recent)-loadPoints, 0):] {
		records, seconds = records+float64(point.Load*point.Seconds), seconds+float64(point.Seconds)
	}
	if last := float64(recent[len(recent)-1].Load); last*seconds >= surge*records {
		return last
	}
	return records / seconds
}

// peakAhead returns the highest load that is forecast within the lookahead, or 0.
func peakAhead(p *view.Picture) (peak float64) {
	if p.Forecast == nil {
		return 0
	}
	for step, estimate := range p.Forecast.Path {
		if p.Forecast.Start.Add(time.Duration(step)*scaler.HistoryStep).Sub(p.At) <= lookahead {
			peak = max(peak, estimate.Value)
		}
	}
	// The forecast of a load that does not repeat lags minutes behind it, so only its rise counts.
	if len(p.Forecast.Seasons) == 0 {
		return loadOf(p.Readings.Recent) + peak - p.Forecast.Path[0].Value
	}
	return peak
}

// obstacleIn says why the pipeline may have no trial now, or is empty.
func obstacleIn(p *view.Picture) string {
	switch {
	case p.Record.Phase != raftstore.Running:
		return "the pipeline is " + string(p.Record.Phase)
	case p.Freeze != nil:
		return "all scaling is frozen"
	case !p.Measured():
		return "the pipeline has yet to be measured"
	case p.Strained():
		return "the pipeline misses its latency goal, and comes first"
	default:
		return ""
	}
}
