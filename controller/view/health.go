package view

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// The levels of health, the worst first.
const (
	// Sick is for a pipeline that should be running and meeting its goal, and is not.
	Sick = "sick"
	// Ailing is for one that does, with something to look into.
	Ailing  = "warning"
	Healthy = "healthy"
	// Idle is for one that is stopped, finished or about to start.
	Idle = "idle"
)

// judgedPoints is how many of its last points a pipeline is judged by, so that one slow second is no alarm.
const judgedPoints = 5

// Health says whether a pipeline needs somebody's attention.
type Health struct {
	Level  string `json:"level" enum:"sick,warning,healthy,idle"`
	Rank   int    `json:"rank" doc:"Orders the levels: 0 is the worst"`
	Reason string `json:"reason,omitempty" doc:"One line, for a sick pipeline or a warning"`
}

func (p *Picture) health(s *Summary) Health {
	if reason := p.sickness(s); reason != "" {
		return Health{Sick, 0, reason}
	}
	if s.State != raftstore.Running {
		return Health{Idle, 3, ""}
	}
	if reason := p.ailment(s); reason != "" {
		return Health{Ailing, 1, reason}
	}
	return Health{Healthy, 2, ""}
}

func (p *Picture) sickness(s *Summary) string {
	switch {
	case s.State == raftstore.Failed, s.State == raftstore.Recovering:
		return cmp.Or(s.Problem, "it is "+string(s.State))
	case s.State == raftstore.Pending, s.State == raftstore.Running && p.current() && p.Seen.Silent:
		return s.Problem
	case s.State != raftstore.Running:
		return ""
	case len(s.Troubles) > 0:
		return s.Troubles[0].Step + ": " + s.Troubles[0].Cause
	case !s.Endless || !p.measured():
		return ""
	case s.Lag != nil && s.Lag.Seconds > s.Goal && p.mostly(func(point Point) bool { return float64(point.Lag) > s.Goal }):
		return fmt.Sprintf("it is %v behind, with %s records waiting, and its goal is %v",
			roughly(s.Lag.Seconds), scaler.FormatCount(float64(s.Lag.Records)), roughly(s.Goal))
	case s.Latency > s.Goal && p.mostly(func(point Point) bool { return float64(point.Latency) > s.Goal }):
		return fmt.Sprintf("its latency is %v, and its goal is %v", roughly(s.Latency), roughly(s.Goal))
	case s.Lag != nil && s.Lag.Records > 0 && s.Rate == 0 && p.mostly(Point.stuck):
		return fmt.Sprintf("it reads nothing, with %s records waiting", scaler.FormatCount(float64(s.Lag.Records)))
	default:
		return ""
	}
}

func (p *Picture) ailment(s *Summary) string {
	switch {
	case s.Problem != "":
		return s.Problem
	case len(s.Warnings) > 0:
		return s.Warnings[0]
	}
	for _, point := range p.Readings.Recent {
		if point.Rejected > 0 && s.Records.Rejected > 0 {
			return fmt.Sprintf("it is rejecting records, %d so far", s.Records.Rejected)
		}
	}
	return ""
}

// mostly reports whether something held in most of the last points.
func (p *Picture) mostly(holds func(Point) bool) bool {
	recent, count := p.Readings.Recent, 0
	for _, point := range recent[max(len(recent)-judgedPoints, 0):] {
		if holds(point) {
			count++
		}
	}
	return 2*count > judgedPoints
}

func roughly(seconds float64) time.Duration {
	length := time.Duration(seconds * float64(time.Second))
	if length > time.Second {
		return length.Round(time.Second / 10)
	}
	return length.Round(time.Millisecond)
}
