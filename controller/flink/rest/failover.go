package rest

import (
	"cmp"
	"strconv"
	"time"
)

// Failover is the waits that a cluster's settings put between the loss of a TaskManager and the restart of its jobs.
type Failover struct {
	// Dead is the mean time to notice one whose process has ended, and Silent one that is cut off. Either
	// may be half a Heartbeat more or less.
	Dead, Silent, Heartbeat time.Duration
	// Backoff is the pause before the first restart, and Shortage the wait for slots before the job makes do with fewer.
	Backoff, Shortage time.Duration
}

// Failover has Flink's defaults for the settings that are not set.
func (s Settings) Failover() Failover {
	const scheduler, strategy = "jobmanager.adaptive-scheduler.", "restart-strategy."
	beat := parseDuration(s["heartbeat.interval"], 10*time.Second)
	f := Failover{Heartbeat: beat, Silent: max(parseDuration(s["heartbeat.timeout"], 50*time.Second)-beat/2, 0)}
	f.Dead = f.Silent
	if misses, _ := strconv.ParseInt(cmp.Or(s["heartbeat.rpc-failure-threshold"], "2"), 10, 16); misses > 0 {
		f.Dead = min(time.Duration(misses)*beat-beat/2, f.Silent)
	}
	delay := strategy + "exponential-delay.initial-backoff"
	for _, name := range []string{"fixed-delay", "failure-rate"} {
		if s.is(strategy+"type", name) || s.is("restart-strategy", name) {
			delay = strategy + name + ".delay"
		}
	}
	f.Backoff = parseDuration(s[delay], time.Second)
	f.Shortage = parseDuration(
		cmp.Or(s[scheduler+"submission.resource-stabilization-timeout"], s[scheduler+"resource-stabilization-timeout"]), 10*time.Second)
	return f
}
