package flink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// The wait before each checkpoint that a change asks for doubles. The first lets Flink get the slots.
	firstNudge, longestNudge = 300 * time.Millisecond, 15 * time.Second
	// slack is how many times as long as expected a restart may take.
	slack = 3
	// schedulerPatience is how many intervals the scheduler waits for a checkpoint.
	schedulerPatience = 3
)

// change is the way to a plan.
//
// The adaptive scheduler restarts a job at the first checkpoint that completes after it has new requirements, the
// slots for them, and no cool-down to wait out. If none completes within three intervals, it restarts without. So a
// change sits out the cool-down itself, then hands over the requirements, and then asks for a checkpoint.
type change struct {
	plan         pipeline.Plan
	requirements rest.Requirements
	// from holds the sizes before it, and deployed when those tasks were.
	from     []int
	deployed time.Time
	// askedAt is zero until Flink has the requirements. From deadline on, it is not expected to act on them.
	askedAt, deadline time.Time
	nudgeAt           time.Time
	nudge             time.Duration
	// restarted says that the old tasks have stopped, timed that the cost of that is
	// known, and measuring that the new tasks have given their first reading.
	restarted, timed, measuring bool
}

// Apply implements controller.Engine. It makes no request: the observations that follow carry the change out.
func (j *Job) Apply(_ context.Context, plan pipeline.Plan) error {
	if len(plan.Stages) != len(j.vertices) {
		return fmt.Errorf("the plan has %d stages, and the job %d vertices", len(plan.Stages), len(j.vertices))
	}
	j.pacer.wanted = j.spec.Settings.Or(plan.Settings).Checkpoint
	sizes := sizesOf(plan.Stages)
	requirements := j.requirementsFor(sizes)
	if j.spec.Advise || slices.Equal(sizes, j.seen.Sizes()) && maps.Equal(requirements, j.asked) && j.offered == nil {
		j.plan, j.change = plan, nil
		return nil
	}
	j.plan.Epoch, j.askAt = min(j.plan.Epoch, plan.Epoch-1), time.Time{}
	j.change = &change{plan: plan, requirements: requirements, from: j.seen.Sizes(), deployed: j.seen.Deployed(), nudge: firstNudge}
	return nil
}

// advance takes the next step of a change.
func (j *Job) advance(ctx context.Context) error {
	c := j.change
	switch {
	case c == nil:
	case c.askedAt.IsZero():
		return j.begin(ctx)
	case !c.restarted && (j.seen.State != rest.Running || j.seen.Deployed().After(c.deployed)):
		c.restarted = true
		j.bePatient()
		j.patience = j.patience.Add(slack * j.cost.Pause)
	case !c.restarted:
		j.nudge(ctx)
	case !c.timed && j.seen.AllRun():
		j.time(ctx)
	}
	return nil
}

// begin hands over the requirements, if now is a good time for a restart.
func (j *Job) begin(ctx context.Context) error {
	c := j.change
	if j.seen.State != rest.Running || j.cooldown() > 0 {
		return nil
	}
	checkpoints, err := j.client.Checkpoints(ctx, j.seen.ID)
	switch {
	case err != nil || j.nearlyDone(checkpoints):
		return err
	case checkpoints.Latest.ID == 0: // With none to go back to, a source that starts at the end of its log would skip records.
		j.nudge(ctx)
		return nil
	}
	if err := j.demand(ctx, c.requirements); err != nil {
		return err
	}
	c.askedAt, c.deployed, c.nudge = time.Now(), j.seen.Deployed(), firstNudge
	c.nudgeAt, c.deadline = c.askedAt.Add(c.nudge), c.askedAt.Add(j.delays.Stabilization+slack*j.lead())
	return nil
}

// nearlyDone reports whether a checkpoint that Flink would not wait for is over half done, to go by the last.
// To restart now would throw away more work than is held up by waiting for it.
func (j *Job) nearlyDone(checkpoints rest.Checkpoints) bool {
	last := checkpoints.Latest
	since := time.Since(last.Ended) + j.monitor.skew
	return checkpoints.InProgress > 0 && last.Took > schedulerPatience*j.interval && last.Took/2 < since && since < last.Took*5/4
}

// nudge asks for a checkpoint now and then, unless one is on its way. If that fails, the job's own next one will do.
func (j *Job) nudge(ctx context.Context) {
	c := j.change
	if time.Now().Before(c.nudgeAt) {
		return
	}
	c.nudge = min(2*c.nudge, longestNudge)
	c.nudgeAt = time.Now().Add(c.nudge)
	checkpoints, err := j.client.Checkpoints(ctx, j.seen.ID)
	if err == nil && checkpoints.InProgress == 0 {
		_, _ = j.client.TriggerCheckpoint(ctx, j.seen.ID)
	} else if err == nil && time.Since(c.askedAt) < j.delays.Stabilization+j.spec.Goals.Recovery {
		c.deadline = later(c.deadline, c.nudgeAt.Add(j.lead()))
	}
}

// confirm is told of each measurement, which proves the job's sizes. It ends
// a change that has come about, and gives a *controller.Drift if they are not those of the plan.
func (j *Job) confirm(ctx context.Context) error {
	sizes, c := j.seen.Sizes(), j.change
	if c != nil {
		arrived := slices.Equal(sizes, sizesOf(c.plan.Stages))
		if c.askedAt.IsZero() && slices.Equal(sizes, c.from) {
			return nil
		}
		if !arrived && slices.Equal(sizes, c.from) && time.Now().Before(c.deadline) {
			c.restarted, c.measuring, c.timed, c.deployed = false, false, false, j.seen.Deployed() // Any restart had another cause.
			return nil
		}
		if c.restarted && !c.timed {
			j.time(ctx)
		}
		j.plan, j.change = c.plan, nil
	}
	j.noteShortage()
	if slices.Equal(sizes, sizesOf(j.plan.Stages)) {
		return nil
	}
	return j.drift()
}

func (j *Job) drift() error {
	stages := stagesAt(j.vertices, j.seen.Sizes())
	clauses := []string{"Flink now runs " + listSizes(stages)}
	for _, stage := range stages {
		if wanted := j.owed[stage.Name]; wanted > 0 {
			clauses = append(clauses, fmt.Sprintf("%s has %d of the %d tasks that are wanted", stage.Name, stage.Parallelism, wanted))
		}
	}
	reason := strings.Join(clauses, "; ")
	if len(j.owed) > 0 {
		reason += ", and gets the rest when Flink has the slots"
	}
	return &controller.Drift{Stages: stages, Reason: reason}
}
