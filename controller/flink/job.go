package flink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// Flink is asked every shortestRest while news is due, and at least every longestRest.
	shortestRest, longestRest = 200 * time.Millisecond, 2 * time.Second
	// missedReadings is how many of Flink's refreshes may bring no measurement before that is a fault. A restart takes two.
	missedReadings = 4
)

// errReplaced ends the use of a Job. The one that has taken its place, if any, has to be attached to anew.
var errReplaced = errors.New("the job has ended, or the JobManager has started it anew")

// Job is a running Flink job as a controller.Engine. It is for one goroutine, and does its work when it is observed.
type Job struct {
	client  *rest.Client
	meter   *rest.Meter
	monitor *RecoveryMonitor
	pacer   pacer
	spec    *pipeline.Spec
	// These are from when it was attached to. interval is that of its checkpoints, and rival says why it can only be advised on.
	vertices []pipeline.Vertex
	delays   rest.Delays
	interval time.Duration
	rival    string

	// seen is Flink's latest description of it.
	seen rest.Job
	// plan is the one in force, and change the way to the next, if there is one.
	plan   pipeline.Plan
	change *change
	demands
	// cost is that of the last change, or a guess. Its Startup leaves out the cool-down.
	cost pipeline.Restart

	read int64
	// askAt is when to ask Flink again, and told the end of the last observation.
	askAt, told time.Time
	// patience runs out when a measurement is overdue.
	patience time.Time
}

// Attach finds the job that a pipeline adopts, and checks that it can be managed. It changes nothing.
func Attach(ctx context.Context, spec *pipeline.Spec) (*Job, error) {
	return attach(ctx, spec, "", nil)
}

// attach takes the job with this id, unless the pipeline adopts one and that is no longer it. own is nil for such a pipeline.
func attach(ctx context.Context, spec *pipeline.Spec, id string, own *steps) (_ *Job, err error) {
	access := rest.ReadWrite
	if spec.Advise {
		access = rest.ReadOnly
	}
	j := &Job{spec: spec, told: time.Now()}
	if j.client, err = rest.New(*spec.Flink, access); err != nil {
		return nil, err
	}
	if spec.Adopts() {
		id, err = find(ctx, j.client, spec.Flink.Job, id)
	}
	if err == nil {
		err = j.preflight(ctx, id, own)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	j.meter = rest.NewMeter(j.client)
	j.spec, j.plan = spec.OnVertices(j.vertices), firstPlan(j.vertices, j.seen)
	j.spec.Advise = spec.Advise || j.rival != ""
	j.bePatient()
	return j, nil
}

func (j *Job) preflight(ctx context.Context, id string, own *steps) error {
	facts, err := j.client.Facts(ctx, id)
	if err != nil {
		return err
	}
	if facts.Job.State != rest.Running || len(facts.Job.Vertices) == 0 {
		return notRunning(ctx, j.client, facts.Job.JobSummary)
	}
	j.seen, j.monitor, j.pacer.pause = facts.Job, NewRecoveryMonitor(j.client, facts), facts.CheckpointConfig.Pause
	j.vertices, j.delays, j.interval = verticesOf(facts.Job, own), facts.Settings.Delays(), facts.CheckpointConfig.Interval
	j.cost = guessCost(facts.Checkpoints.Latest, j.interval)
	if err := checkBounded(j.spec, j.vertices); err != nil || j.spec.Advise {
		return err
	}
	for _, obstacle := range rest.Preflight(facts) {
		switch {
		case obstacle.Kind == "autoscaler", obstacle.Blocks && own != nil:
			j.rival = obstacle.String()
			return nil
		case obstacle.Blocks:
			return fmt.Errorf(`%q cannot be rescaled, as %v; or ask only for advice, with "advise: true"`, facts.Job.Name, obstacle)
		}
	}
	if j.asked, err = j.client.Requirements(ctx, id); err != nil {
		return err
	}
	j.noteShortage()
	return nil
}

// Spec returns the pipeline with a stage for each of the job's vertices.
func (j *Job) Spec() *pipeline.Spec { return j.spec }

// Plan returns the plan in force, which at first has the sizes that the job was found at.
func (j *Job) Plan() pipeline.Plan { return j.plan }

// Close frees the connections to Flink. The job runs on.
func (j *Job) Close() { j.client.Close() }

// Observe implements controller.Engine. It also takes the next step of a change that is under way, and keeps the plan's interval.
func (j *Job) Observe(ctx context.Context) (pipeline.Observation, error) {
	if j.pace(ctx); time.Now().Before(j.askAt) {
		return pipeline.Observation{}, controller.ErrNothingNew
	}
	observation, err := j.look(ctx)
	rest := shortestRest
	switch {
	case err == nil && j.change == nil:
		rest = min(max(j.delays.Refresh-2*shortestRest, 0), longestRest)
	case err != nil && !errors.Is(err, controller.ErrNothingNew):
		rest = min(j.delays.Refresh, longestRest)
	}
	j.askAt = time.Now().Add(rest)
	return observation, err
}

func (j *Job) look(ctx context.Context) (none pipeline.Observation, err error) {
	if err := j.refresh(ctx); err != nil {
		return none, err
	}
	if err := j.advance(ctx); err != nil {
		return none, err
	}
	work, err := j.meter.Measure(ctx, j.seen)
	if unknown, ok := errors.AsType[*rest.UnknownError](err); ok {
		return j.without(ctx, unknown)
	}
	if err == nil {
		err = j.checkDemands(ctx)
	}
	if err != nil {
		return none, err
	}
	j.bePatient()
	if err := j.confirm(ctx); err != nil {
		return none, err
	}
	return j.observation(work), nil
}

// refresh gets the job's state and sizes.
func (j *Job) refresh(ctx context.Context) error {
	job, err := j.client.Job(ctx, j.seen.ID)
	sameVertex := func(a, b rest.Vertex) bool { return a.ID == b.ID }
	switch {
	case rest.IsNotFound(err):
		return errReplaced
	case err != nil:
		return err
	case job.State.Ended(), !job.Started.Equal(j.seen.Started.Time),
		job.State == rest.Running && !slices.EqualFunc(job.Vertices, j.seen.Vertices, sameVertex):
		return errReplaced
	case job.State != rest.Running: // Meanwhile Flink shows the sizes that it hopes for, or no vertices.
		job.Vertices = j.seen.Vertices
	}
	j.seen = job
	j.monitor.Follow(ctx, job)
	return nil
}

// without returns what there is to say in place of a measurement.
func (j *Job) without(ctx context.Context, why *rest.UnknownError) (none pipeline.Observation, err error) {
	c := j.change
	if c != nil && c.restarted && (why.Reason == rest.First || why.Reason == rest.Reset) {
		c.measuring = true
	}
	switch {
	case time.Now().Before(j.patience) && c != nil && c.restarted && !c.measuring && time.Since(j.told) >= time.Second:
		return j.gap(), nil
	case time.Now().Before(j.patience):
		return none, controller.ErrNothingNew
	case j.seen.State != rest.Running:
		return none, notRunning(ctx, j.client, j.seen.JobSummary)
	default:
		return none, why
	}
}

func (j *Job) bePatient() {
	j.patience = time.Now().Add(missedReadings * max(j.delays.Refresh, shortestRest))
}
