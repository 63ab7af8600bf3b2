package flink

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

// surveyRest is the time between two looks at what changes slowly and takes several requests to learn.
const surveyRest = 10 * time.Second

// RecoveryMonitor follows what a job's recovery depends on: its checkpoints, its failures, and the slots that a failure
// would leave. It sends nothing but GET. What Flink does not tell stays as it last was. It is for one goroutine.
type RecoveryMonitor struct {
	client *rest.Client
	// longest is the interval that the job keeps by itself, and kept the one in force, which may be shorter.
	longest, kept time.Duration
	failover      rest.Failover

	// job is the latest description, and skew how far the JobManager's clock is ahead of ours.
	job  rest.Job
	skew time.Duration
	// checkpoints is the latest record of them, told how many of those have been observed, and cost that of a recent one.
	checkpoints rest.Checkpoints
	told        int
	cost        rest.CheckpointCost
	// sampled counts the observations that have had both records and a checkpoint in them. reading says that the last had records.
	sampled int
	reading bool

	// deployment is that of the tasks which started at accounted.
	deployment rest.Deployment
	accounted  time.Time
	restore    pipeline.Restore
	outage     pipeline.Outage

	// surviving is how many slots the job could have after the worst loss of a TaskManager.
	surviving int
	surveyAt  time.Time
}

// NewRecoveryMonitor returns one that takes no earlier failure for news.
func NewRecoveryMonitor(client *rest.Client, facts rest.Facts) *RecoveryMonitor {
	return &RecoveryMonitor{
		client: client, longest: facts.LongestInterval(), kept: facts.LongestInterval(), failover: facts.Settings.Failover(),
		job: facts.Job, skew: time.Until(facts.Job.Now), checkpoints: facts.Checkpoints, told: max(facts.Checkpoints.Completed-1, 0),
	}
}

// Follow is to be given each description of the job.
func (w *RecoveryMonitor) Follow(ctx context.Context, job rest.Job) {
	w.job, w.skew = job, max(w.skew, time.Until(job.Now)) // An answer from Flink's cache only seems to be behind.
	if !job.AllRun() {
		return
	}
	accounted := job.Deployed().Equal(w.accounted) || w.account(ctx) == nil
	// A job that Flink loses goes on from the last of these that was seen, so they wait for nothing else.
	if checkpoints, err := w.client.Checkpoints(ctx, job.ID); err == nil {
		w.checkpoints = checkpoints
	}
	if accounted && time.Now().After(w.surveyAt) {
		w.survey(ctx)
	}
}

// account takes in a start of the job's tasks. It follows a failure if Flink has noted one since the start before.
func (w *RecoveryMonitor) account(ctx context.Context) error {
	deployment, err := w.client.Deployment(ctx, w.job)
	if err != nil {
		return err
	}
	if !w.accounted.IsZero() {
		failures, err := w.client.Failures(ctx, w.job.ID)
		if err != nil {
			return err
		}
		failures = slices.DeleteFunc(failures, func(failure rest.Failure) bool { return failure.At.Before(w.accounted) })
		if len(failures) > 0 {
			w.outage = w.outageOf(failures, deployment.Deployed)
		}
		w.restore = pipeline.Restore{Bytes: w.checkpoints.Latest.Bytes, Took: deployment.Running.Sub(deployment.Deployed)}
	}
	w.deployment, w.accounted, w.surveyAt = deployment, w.job.Deployed(), time.Time{}
	return nil
}

func (w *RecoveryMonitor) survey(ctx context.Context) {
	if latest := w.checkpoints.Latest; latest.ID > 0 {
		if cost, err := w.client.CheckpointCost(ctx, w.job, latest.ID); err == nil {
			w.cost = cost
		}
		w.surveyAt = time.Now().Add(surveyRest)
	}
	managers, err := w.client.TaskManagers(ctx)
	if err != nil {
		return
	}
	var usable, lost int
	for _, manager := range managers {
		held := w.deployment.Slots[manager.ID]
		if usable += held + manager.FreeSlots; held > 0 {
			lost = max(lost, held+manager.FreeSlots)
		}
	}
	w.surviving = usable - lost
}

// Testify adds what it knows to an observation, unless the job takes no checkpoints.
func (w *RecoveryMonitor) Testify(observation *pipeline.Observation) {
	if w.longest == 0 {
		return
	}
	observation.Checkpoints, observation.Restore = w.checkpointsIn(observation), w.restore
	observation.Failover = &pipeline.Failover{
		Detect: w.failover.Dead, Silent: w.failover.Silent, Start: w.failover.Backoff + w.deployment.Deploying,
		Slots: w.surviving, Last: w.outage,
	}
	if w.surviving > 0 && w.surviving < w.job.Slots(w.job.Sizes()) {
		observation.Failover.Start += w.failover.Shortage
	}
}

// checkpointsIn takes all that have completed since the last observation to be like the latest.
func (w *RecoveryMonitor) checkpointsIn(observation *pipeline.Observation) *pipeline.CheckpointObservation {
	latest, count := w.checkpoints.Latest, max(w.checkpoints.Completed-w.told, 0)
	w.told = w.checkpoints.Completed
	var read int64
	for _, stage := range observation.Stages {
		for _, task := range stage.Tasks {
			if stage.Source != nil {
				read += task.Records
			}
		}
	}
	if w.reading = read > 0; w.reading && count > 0 {
		w.sampled++
	}
	age, times := w.age(), time.Duration(count)
	return &pipeline.CheckpointObservation{
		Count: count, Written: int64(count) * latest.Written,
		Stall: times * w.cost.Stall, Work: times * w.cost.Work, Took: times * latest.Took,
		Age: age, Replay: portion(read, int64(age), int64(observation.Interval)), Bytes: latest.Bytes, Longest: w.longest,
	}
}

// age returns for how long the job has done work that a failure would undo.
func (w *RecoveryMonitor) age() time.Duration {
	latest := w.checkpoints.Latest
	return max(time.Since(later(latest.Ended.Add(-latest.Took), w.job.Deployed()))+w.skew, 0)
}
