package flink

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

// cooldown returns how much is left of the scheduler's.
func (j *Job) cooldown() time.Duration {
	return min(max(time.Until(j.seen.Deployed().Add(j.delays.Cooldown-j.monitor.skew)), 0), j.delays.Cooldown)
}

// time measures what the restart has cost. Until Flink's cached answers tell of it, the earlier cost stands.
func (j *Job) time(ctx context.Context) {
	c := j.change
	from, until, err := j.client.LastRestart(ctx, j.seen)
	if c.timed = err == nil && from.After(c.deployed) && !until.Before(j.seen.Deployed()); c.timed {
		j.cost = pipeline.Restart{Startup: max(from.Add(-j.monitor.skew).Sub(c.askedAt), 0), Pause: max(until.Sub(from), time.Second)}
	}
}

func (j *Job) lead() time.Duration { return j.cost.Startup + j.cost.Pause }

// guessCost is for a job that has not been seen to restart. It takes a checkpoint, deploys its tasks, and loads the state.
func guessCost(last rest.Checkpoint, interval time.Duration) pipeline.Restart {
	const deploying, bytesASecond = 2 * time.Second, 50 << 20
	return pipeline.Restart{
		Startup: firstNudge + min(last.Took, schedulerPatience*interval),
		Pause:   deploying + time.Duration(last.Bytes/bytesASecond)*time.Second,
	}
}
