package rest

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

// LongestIntervalKey is the parameter by which a job of steps tells the interval that it keeps while no output waits.
const LongestIntervalKey = "tsalps.longest-checkpoint-interval"

// CheckpointConfig is how a job takes checkpoints.
type CheckpointConfig struct {
	// Interval is 0 if it takes none by itself.
	Interval time.Duration
	// Pause is the least time from the end of one to the start of the next.
	Pause     time.Duration
	Unaligned bool
}

// CheckpointConfig returns the job's settings for checkpoints.
func (c *Client) CheckpointConfig(ctx context.Context, job string) (CheckpointConfig, error) {
	var answer struct {
		Interval  int64
		Pause     int64 `json:"min_pause"`
		Unaligned bool  `json:"unaligned_checkpoints"`
	}
	err := c.get(ctx, jobPath(job)+"/checkpoints/config", &answer)
	if IsNotFound(err) || answer.Interval == math.MaxInt64 { // Flink has both ways to say that they are off.
		return CheckpointConfig{}, nil
	}
	return CheckpointConfig{millis(answer.Interval), millis(answer.Pause), answer.Unaligned}, err
}

// Checkpoints is how a job's checkpoints have gone. Flink caches it for 3 s by default.
type Checkpoints struct {
	Completed, Failed, InProgress int
	// Latest is the last that completed, and has the ID 0 if none has.
	Latest Checkpoint
	// Savepoint is the path of the last, unless a checkpoint has completed since.
	Savepoint string
	// Failing is why the last one failed, unless one has completed since.
	Failing string
}

// Checkpoint is one that has completed.
type Checkpoint struct {
	ID int64
	// Ended is on the JobManager's clock.
	Ended time.Time
	Took  time.Duration
	// Bytes is what a restore would load, and Written the part of it that was new.
	Bytes, Written int64
	// Path is where a job can be started from it, if it is a savepoint or is retained.
	Path string
}

// Checkpoints returns the job's record of checkpoints.
func (c *Client) Checkpoints(ctx context.Context, job string) (Checkpoints, error) {
	var answer struct {
		Counts struct {
			Completed, Failed int
			InProgress        int `json:"in_progress"`
		}
		Latest struct {
			Completed struct {
				ID      int64
				Ended   Time   `json:"latest_ack_timestamp"`
				Took    int64  `json:"end_to_end_duration"`
				Bytes   int64  `json:"state_size"`
				Written int64  `json:"checkpointed_size"`
				Path    string `json:"external_path"`
			}
			Savepoint struct {
				ID   int64
				Path string `json:"external_path"`
			}
			Failed struct {
				ID      int64
				Message string `json:"failure_message"`
			}
		}
	}
	if err := c.get(ctx, jobPath(job)+"/checkpoints", &answer); err != nil && !IsNotFound(err) {
		return Checkpoints{}, err
	}
	counts, latest := answer.Counts, answer.Latest.Completed
	checkpoints := Checkpoints{
		Completed: counts.Completed, Failed: counts.Failed, InProgress: counts.InProgress,
		Latest: Checkpoint{latest.ID, latest.Ended.Time, millis(latest.Took), latest.Bytes, latest.Written, latest.Path},
	}
	if savepoint := answer.Latest.Savepoint; savepoint.ID >= latest.ID {
		checkpoints.Savepoint = savepoint.Path
	}
	if failed := answer.Latest.Failed; failed.ID > latest.ID {
		checkpoints.Failing = traceGist(failed.Message)
	}
	return checkpoints, nil
}

// FinalCheckpoints is Checkpoints for a job that has ended. It waits out the cache, which may lack the last of them.
func (c *Client) FinalCheckpoints(ctx context.Context, job string) (Checkpoints, error) {
	settings, err := c.Settings(ctx)
	if err == nil {
		err = sleep.For(ctx, min(settings.Delays().Cache, requestTimeout))
	}
	if err != nil {
		return Checkpoints{}, err
	}
	return c.Checkpoints(ctx, job)
}

// TriggerCheckpoint asks for a checkpoint now, and returns what CheckpointPending knows the request by.
func (c *Client) TriggerCheckpoint(ctx context.Context, job string) (request string, err error) {
	var answer accepted
	err = c.call(ctx, http.MethodPost, jobPath(job)+"/checkpoints", struct{}{}, &answer)
	return answer.Request, err
}

// CheckpointPending reports whether one that was asked for has neither completed nor failed. Flink does not cache this.
func (c *Client) CheckpointPending(ctx context.Context, job, request string) (bool, error) {
	var answer struct{ Status struct{ ID string } }
	err := c.get(ctx, jobPath(job)+"/checkpoints/"+url.PathEscape(request), &answer)
	return answer.Status.ID == "IN_PROGRESS", err
}

// CheckpointCost is what one checkpoint took from a job.
type CheckpointCost struct {
	// Stall is the longest that it held a record up on its way through all vertices. Work is the time of all subtasks
	// together, which includes their waits for the store.
	Stall, Work time.Duration
}

// CheckpointCost is for one of the last few, which are all that Flink remembers.
func (c *Client) CheckpointCost(ctx context.Context, job Job, id int64) (cost CheckpointCost, err error) {
	for _, vertex := range job.Vertices {
		var answer struct {
			Summary struct {
				Duration struct{ Sync, Async struct{ Max, Avg float64 } } `json:"checkpoint_duration"`
			}
		}
		path := fmt.Sprintf("%s/checkpoints/details/%d/subtasks/%s", jobPath(job.ID), id, url.PathEscape(vertex.ID))
		if err := c.get(ctx, path, &answer); err != nil {
			return CheckpointCost{}, err
		}
		took := answer.Summary.Duration
		cost.Stall += millis(took.Sync.Max)
		cost.Work += millis((took.Sync.Avg + took.Async.Avg) * float64(vertex.Parallelism))
	}
	return cost, nil
}

func millis[N int64 | float64](n N) time.Duration { return time.Duration(n * N(time.Millisecond)) }
