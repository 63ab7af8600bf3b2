package flink

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

// outageOf times the failures, the newest first, that lie between two runs of the job. One loss may
// cause several, since Flink restarts tasks on a dead TaskManager until its heartbeats are missed.
func (w *RecoveryMonitor) outageOf(failures []rest.Failure, deployed time.Time) pipeline.Outage {
	first, blames := failures[len(failures)-1], regexp.MustCompile(`(?i)task ?(manager|executor)`)
	died, noticed := first.At, first.At
	loss := slices.IndexFunc(failures, func(failure rest.Failure) bool { return blames.MatchString(failure.Cause) })
	if loss >= 0 {
		died, noticed = w.death(first), failures[loss].At
	}
	return pipeline.Outage{At: died.Add(-w.skew), Detect: noticed.Sub(died), Start: max(deployed.Sub(noticed), 0), Lost: loss >= 0}
}

// death estimates when a TaskManager was lost, which Flink does not know. Its heartbeats
// tell that roughly, and it was between the last checkpoint that completed and the next.
func (w *RecoveryMonitor) death(first rest.Failure) time.Time {
	var unnoticed time.Duration
	switch {
	case strings.Contains(first.Cause, "no longer reachable"):
		unnoticed = w.failover.Dead
	case strings.Contains(first.Cause, "Heartbeat"):
		unnoticed = w.failover.Silent
	default:
		return first.At
	}
	from := first.At.Add(-unnoticed - w.failover.Heartbeat/2)
	until := earlier(from.Add(w.failover.Heartbeat), first.At)
	if alive := w.checkpoints.Latest.Ended; alive.Before(until) {
		from = later(from, alive)
		until = later(from, earlier(until, alive.Add(w.kept)))
	}
	return from.Add(until.Sub(from) / 2)
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
