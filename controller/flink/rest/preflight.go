package rest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Facts is all that Preflight looks at.
type Facts struct {
	Overview         Overview
	Settings         Settings
	Job              Job
	CheckpointConfig CheckpointConfig
	Checkpoints      Checkpoints
}

// Facts fetches them for one job.
func (c *Client) Facts(ctx context.Context, job string) (facts Facts, err error) {
	if facts.Job, err = c.Job(ctx, job); err != nil {
		return Facts{}, err
	}
	var calls errgroup.Group
	calls.Go(func() (err error) { facts.Overview, err = c.Overview(ctx); return err })
	calls.Go(func() (err error) { facts.Settings, err = c.JobSettings(ctx, job); return err })
	calls.Go(func() (err error) { facts.CheckpointConfig, err = c.CheckpointConfig(ctx, job); return err })
	calls.Go(func() (err error) { facts.Checkpoints, err = c.Checkpoints(ctx, job); return err })
	err = calls.Wait()
	return facts, err
}

// LongestInterval returns the most time that the job lets go by between two checkpoints, or 0 if it takes none.
func (f Facts) LongestInterval() time.Duration {
	if f.CheckpointConfig.Interval == 0 {
		return 0
	}
	return max(parseDuration(f.Settings[LongestIntervalKey], f.CheckpointConfig.Interval), f.CheckpointConfig.Pause)
}

// Obstacle stands in the way of rescaling a job.
type Obstacle struct {
	// Kind is version, batch, scheduler, autoscaler, checkpoints or max_parallelism.
	Kind    string `json:"kind"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
	// Blocks is set if the job must not be rescaled. Otherwise the obstacle only limits what rescaling can do.
	Blocks bool `json:"blocks"`
}

func (o Obstacle) String() string { return o.Problem + "; " + o.Remedy }

// Preflight returns what stands in the way of rescaling a job, with those that block first.
func Preflight(facts Facts) []Obstacle {
	return slices.Concat(facts.version(), facts.scheduler(), facts.autoscaler(), facts.checkpoints(), facts.maxParallelism())
}

func blocker(kind, problem, remedy string) []Obstacle {
	return []Obstacle{{kind, problem, remedy, true}}
}

func (f Facts) version() []Obstacle {
	var major, minor int
	// A vendor's build may have a version of any form, and gets the benefit of the doubt.
	if _, err := fmt.Sscanf(f.Overview.Version, "%d.%d", &major, &minor); err != nil || major > 1 || minor >= 18 {
		return nil
	}
	return blocker("version", fmt.Sprintf("Flink %d.%d cannot rescale a running job", major, minor), "upgrade to 1.18 or later")
}

func (f Facts) scheduler() []Obstacle {
	switch {
	case f.Job.Batch:
		return blocker("batch", "it is a batch job, whose stages Flink sizes as it starts them",
			"leave it to Flink, or run it with execution.runtime-mode: streaming")
	case f.Settings.is("scheduler-mode", "reactive"):
		return blocker("autoscaler", "the cluster is in reactive mode, where a job takes every slot",
			"replace scheduler-mode: reactive with jobmanager.scheduler: adaptive, and restart the cluster")
	case !f.Settings.is("jobmanager.scheduler", "adaptive"):
		return blocker("scheduler", "the cluster does not use the adaptive scheduler",
			"set jobmanager.scheduler: adaptive, and restart the cluster and the job")
	}
	return nil
}

func (f Facts) autoscaler() []Obstacle {
	for _, prefix := range []string{"job.autoscaler.", "kubernetes.operator.job.autoscaler."} {
		if f.Settings.is(prefix+"enabled", "true") && !f.Settings.is(prefix+"scaling.enabled", "false") {
			return blocker("autoscaler", "Flink's own autoscaler is on for this job",
				"set "+prefix+"scaling.enabled: false, so that only one of the two rescales it")
		}
	}
	return nil
}

func (f Facts) checkpoints() []Obstacle {
	switch {
	case f.Job.Batch:
	case f.CheckpointConfig.Interval == 0:
		return blocker("checkpoints", "the job takes no checkpoints, so a rescale would lose its state and its place in the input",
			"set execution.checkpointing.interval, and submit it again")
	case f.Checkpoints.Failing != "":
		// One failure is no reason to hold: a restart causes one, and so does the overload that a rescale would end.
		return []Obstacle{{Kind: "checkpoints", Problem: "the last checkpoint failed: " + f.Checkpoints.Failing,
			Remedy: "see the job's checkpoints in Flink, since a rescale goes back to the last that completed"}}
	}
	return nil
}

func (f Facts) maxParallelism() (obstacles []Obstacle) {
	const remedy = "raise pipeline.max-parallelism, which Flink allows only with new or rewritten state"
	vertices := f.Job.Vertices
	if len(vertices) > 0 && !slices.ContainsFunc(vertices, func(v Vertex) bool { return v.MaxParallelism != 1 }) {
		return []Obstacle{{Kind: "max_parallelism", Problem: "no vertex may have more than one subtask", Remedy: remedy}}
	}
	for _, vertex := range vertices {
		// A maximum of one is an operator that is single by design.
		if vertex.MaxParallelism > 1 && vertex.Parallelism >= vertex.MaxParallelism {
			problem := fmt.Sprintf("%q is at its maximum parallelism of %d, and cannot grow", vertex.Name, vertex.MaxParallelism)
			obstacles = append(obstacles, Obstacle{Kind: "max_parallelism", Problem: problem, Remedy: remedy})
		}
	}
	return obstacles
}
