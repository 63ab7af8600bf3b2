package rest

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Delays are the waits that a cluster's settings impose.
type Delays struct {
	// Refresh is the least time between two readings of the metrics.
	Refresh time.Duration
	// Cooldown runs from one restart until the adaptive scheduler allows the next.
	Cooldown time.Duration
	// Stabilization is how long it waits for missing slots before it takes those that there are.
	Stabilization time.Duration
	// Cache is how long a job's record of checkpoints may be out of date.
	Cache time.Duration
}

// Delays has Flink's defaults for those that are not set.
func (s Settings) Delays() Delays {
	const scheduler = "jobmanager.adaptive-scheduler."
	return Delays{
		Refresh: parseDuration(s["metrics.fetcher.update-interval"], 10*time.Second),
		Cooldown: parseDuration(
			cmp.Or(s[scheduler+"executing.cooldown-after-rescaling"], s[scheduler+"scaling-interval.min"]), 30*time.Second),
		Stabilization: parseDuration(s[scheduler+"executing.resource-stabilization-timeout"], time.Minute),
		Cache:         parseDuration(cmp.Or(s["rest.cache.checkpoint-statistics.timeout"], s["web.refresh-interval"]), 3*time.Second),
	}
}

// parseDuration reads one of Flink's, such as "30 s", "1min" or "500", which is in milliseconds.
func parseDuration(text string, fallback time.Duration) time.Duration {
	parts := regexp.MustCompile(`^(?:pt)?(\d{1,9})\s*(ms|milli|m|s|h|d|$)[a-z]*$`).
		FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return fallback
	}
	count, _ := strconv.Atoi(parts[1]) // It is a few digits.
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	return time.Duration(count) * cmp.Or(units[parts[2]], time.Millisecond)
}

// LastRestart returns the time whose work a job lost in its last restart, on the JobManager's
// clock: from the end of the checkpoint that it went back to, until its last subtask was running.
func (c *Client) LastRestart(ctx context.Context, job Job) (from, until time.Time, err error) {
	var checkpoints struct {
		Latest  struct{ Restored struct{ ID int64 } }
		History []struct {
			ID    int64
			Ended Time `json:"latest_ack_timestamp"`
		}
	}
	if err := c.get(ctx, jobPath(job.ID)+"/checkpoints", &checkpoints); err != nil {
		return from, until, err
	}
	for _, checkpoint := range checkpoints.History {
		if checkpoint.ID == checkpoints.Latest.Restored.ID {
			from = checkpoint.Ended.Time
		}
	}
	deployment, err := c.Deployment(ctx, job)
	if err != nil {
		return from, until, err
	}
	if until = deployment.Running; from.IsZero() || !from.Before(until) {
		return from, until, errors.New("the job's checkpoints do not tell of a restart")
	}
	return from, until, nil
}
