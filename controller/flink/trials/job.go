package trials

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// tick is the pause between two observations, and window the time that lets a JVM show its latency.
	tick, window = 200 * time.Millisecond, 10 * time.Second
	// hop is how long Flink holds records back at each exchange, to fill its buffers.
	hop = 100 * time.Millisecond
	// cancelPatience is how long Flink is asked to cancel a copy, which otherwise ends itself.
	cancelPatience = 30 * time.Second
)

// report matches that of Referee.java.
type report struct {
	Now, Checkpointed rest.Time
	ReachedNanos      int64
	// Latencies counts marks by their milliseconds.
	Latencies map[int64]int64
}

// job is a copy on Flink.
type job struct {
	runner *Runner
	id     string
	rate   float64
	// tasks matches the pipeline's stages, and sizes has those of the vertices by their ids.
	tasks     []int
	sizes     map[string]int
	slotBytes int64

	// last is the latest report that had news, and lookAt is when to see whether real jobs want the slots.
	last   report
	lookAt time.Time
	// unanswered is why the last request for a report failed, if it did.
	unanswered error
	settling   settling
}

func (j *job) slots() int { return slices.Max(slices.Collect(maps.Values(j.sizes))) }

// awaitStart returns once records get through the job at its full size.
func (j *job) awaitStart(ctx context.Context) error {
	for began := time.Now(); j.last.ReachedNanos == 0; {
		if time.Since(began) > startPatience {
			return j.fault(ctx, fmt.Sprintf("has passed no record on in %v", startPatience))
		}
		if err := sleep.For(ctx, tick); err != nil {
			return err
		}
		if _, err := j.Observe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Observe implements trial.Copy. The backlog is all that has not got through the job, as Flink's buffers can hold much of it.
func (j *job) Observe(ctx context.Context) (none pipeline.Observation, err error) {
	if time.Now().After(j.lookAt) {
		if err := j.look(ctx); err != nil {
			return none, err
		}
		j.lookAt = time.Now().Add(roomRest)
	}
	news, err := j.order(ctx, "REPORT")
	if j.unanswered = err; err != nil || news.ReachedNanos == 0 { // A job that restarts has no referee.
		return none, context.Cause(ctx)
	}
	if j.last.Now.IsZero() {
		j.last.Now = news.Now
	}
	// Records are always under way for a moment, at each exchange and in the reports of them.
	lag := max(news.Now.Sub(time.Unix(0, news.ReachedNanos))-time.Duration(len(j.sizes)+1)*hop, 0)
	if !j.settled(ctx, lag) {
		return none, nil
	}
	observation := j.observation(news, lag)
	j.last = news
	return observation, nil
}

// look gives an error if the trial cannot go on.
func (j *job) look(ctx context.Context) error {
	room, err := j.runner.Room(ctx)
	if err != nil {
		return err
	}
	seen, err := j.runner.client.Job(ctx, j.id)
	shrunk := func(vertex rest.Vertex) bool { return vertex.Parallelism < j.sizes[vertex.ID] }
	switch {
	case err != nil:
		return err
	case seen.State.Ended():
		return j.fault(ctx, "is "+strings.ToLower(string(seen.State)))
	case room < 0, seen.State == rest.Running && slices.ContainsFunc(seen.Vertices, shrunk):
		return trial.ErrYielded
	}
	return nil
}

func (j *job) fault(ctx context.Context, what string) error {
	if failures, _ := j.runner.client.Failures(ctx, j.id); len(failures) > 0 {
		what += "; its last failure was: " + failures[0].Cause
	} else if j.unanswered != nil {
		what += "; the last request for its report gave: " + j.unanswered.Error()
	}
	return fmt.Errorf("the copy, job %s in Flink, %s; see whether the pipeline runs by itself", j.id, what)
}

func (j *job) order(ctx context.Context, what string) (news report, err error) {
	err = j.runner.client.Coordinate(ctx, j.id, sql.RefereeUID, rest.Order{Class: "tsalps.Referee$Order", Constant: what}, &news)
	return news, err
}

func (j *job) observation(news report, lag time.Duration) pipeline.Observation {
	observation := pipeline.Observation{At: news.Now.Time, Interval: news.Now.Sub(j.last.Now.Time), Epoch: 1, Settled: 1}
	for i, stage := range j.runner.spec.Stages {
		observation.Stages = append(observation.Stages,
			pipeline.StageObservation{Name: stage.Name, Tasks: make([]pipeline.TaskObservation, j.tasks[i])})
	}
	observation.Stages[0].Source = &pipeline.SourceObservation{
		Arrived: j.records(observation.Interval), Backlog: j.records(lag),
	}
	observation.Latency = latencies(news.Latencies, lag, observation.Interval)
	if observation.Checkpoints = new(pipeline.CheckpointObservation); !news.Checkpointed.IsZero() {
		observation.Checkpoints.Age = news.Now.Sub(news.Checkpointed.Time)
	}
	if news.Checkpointed.After(j.last.Checkpointed.Time) {
		observation.Checkpoints.Count = 1
	}
	return observation
}

// latencies gives each interval the weight of its length, since a job that is held up passes few marks on, or none.
func latencies(marks map[int64]int64, lag, interval time.Duration) (weighted pipeline.Latencies) {
	var all int64
	for _, count := range marks {
		all += count
	}
	for millis, count := range marks {
		weighted.Add(time.Duration(millis)*time.Millisecond, interval.Microseconds()*count/all)
	}
	if all == 0 && lag > 0 {
		weighted.Add(lag, interval.Microseconds())
	}
	return weighted
}

// records returns how many arrive in a time.
func (j *job) records(in time.Duration) int64 { return int64(in.Seconds() * j.rate) }

// Fail implements trial.Copy. The job counts as dead for as long as Flink would take to notice, and then restarts.
func (j *job) Fail(ctx context.Context) error {
	_, err := j.order(ctx, "FAIL")
	j.settling.unsettled = true
	return err
}

// Footprint implements trial.Copy. A slot counts as a core, and has its share of a TaskManager's memory.
func (j *job) Footprint() (cores float64, memory int64) {
	return float64(j.slots()), int64(j.slots()) * j.slotBytes
}

// Close implements trial.Copy. It returns once the job has ended, and Flink then deletes its checkpoints.
func (j *job) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), cancelPatience)
	defer cancel()
	for {
		seen, err := j.runner.client.Job(ctx, j.id)
		if rest.IsNotFound(err) || seen.State.Ended() {
			return nil
		}
		err = j.runner.client.Cancel(ctx, j.id)
		if waited := sleep.For(ctx, tick); waited != nil {
			return fmt.Errorf("the copy, job %s in Flink, is not cancelled, and ends by itself within a minute: %w",
				j.id, cmp.Or(err, waited))
		}
	}
}
