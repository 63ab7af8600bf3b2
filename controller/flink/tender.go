package flink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// searchRest is the time between two looks for a job that is not attached to.
	searchRest = 500 * time.Millisecond
	// checkpointRest is short enough for Flink still to keep the checkpoint that was last seen, should it lose the job.
	checkpointRest = 2 * time.Second
)

// Tender keeps one pipeline on Flink as its record wants it. A new one goes on where any other left off.
// It is for one goroutine.
type Tender struct {
	log    Log
	output Output
	// Lookout has the latest news of the job.
	Lookout controller.Lookout

	// job is nil unless it is attached to, and applied is the epoch of the last plan that it was given.
	job     *Job
	applied uint64
	// read counts the records of the jobs before it.
	read int64

	// searchAt is when to look for the job again, and no fault is complained of before quietUntil.
	searchAt, quietUntil time.Time
	// next is nil unless the steps have been planned, and retired is the id of the last job of theirs that was stopped.
	next    *submission
	retired string
	// refusal is why the steps could not be submitted. It counts only if Flink then does not have the job.
	refusal error
	// retirement is zero unless their job is to end, and checkpointAt is when a newer checkpoint may be noted.
	retirement   retirement
	checkpointAt time.Time
}

// NewTender returns one that has made no request.
func NewTender(log Log, output Output) *Tender { return &Tender{log: log, output: output} }

// Close lets go of the job, which runs on.
func (t *Tender) Close() {
	t.detach()
	t.discardNext()
}

func (t *Tender) detach() {
	if t.job != nil {
		t.job.Close()
		t.read = t.job.read
	}
	t.job, t.applied, t.Lookout = nil, 0, controller.Lookout{}
}

// Turn takes one step, and is to be called several times a second. spec is the SpecOf the record, and advisor is for that spec.
func (t *Tender) Turn(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec, advisor *controller.Advisor) error {
	if t.job != nil && record.Live() && !record.Retiring {
		return t.steer(ctx, record, spec, advisor)
	}
	t.detach()
	switch {
	case !record.Live() && (record.Phase == raftstore.Pending || record.Phase == raftstore.Recovering):
		t.quietUntil = time.Time{}
		return t.log.Note(launched(record, spec))
	case !record.Live():
		t.discardNext()
		return nil
	case record.Retiring && spec.Adopts():
		return t.conclude(record.Ended(raftstore.Pending, ""), "stop", "letting go of the job, which runs on as it is")
	case time.Now().Before(t.searchAt):
		return nil
	}
	defer func() { t.searchAt = time.Now().Add(searchRest) }()
	if !spec.Adopts() {
		if steerable, err := t.keep(ctx, record, spec); !steerable {
			return err
		}
	}
	return t.attach(ctx, record, spec)
}

func (t *Tender) attach(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec) error {
	var own *steps
	if !spec.Adopts() {
		script, err := t.output.compile(record, spec)
		if err != nil {
			return err
		}
		own = &steps{script: script, twoPhase: record.Flink.TwoPhase}
	}
	job, err := attach(ctx, spec, record.Flink.ID, own)
	switch {
	case errors.Is(err, errEnded):
		return t.conclude(record.Ended(raftstore.Finished, ""), "finish", err.Error())
	case err != nil:
		return t.complain(ctx, record, err)
	case job.rival != "":
		job.Close()
		return t.yield(record, job.rival)
	}
	t.job, job.read, t.quietUntil = job, t.read, time.Time{}
	next := attached(record, job)
	if reflect.DeepEqual(next, record) {
		return nil
	}
	reason := fmt.Sprintf("following job %s, whose vertices have these tasks: %s", next.Flink.ID, listSizes(job.Plan().Stages))
	if err = t.conclude(next, string(scaler.Start), reason); err != nil {
		t.detach()
	}
	return err
}

// yield leaves the job to whoever else scales it. From then on the client only reads.
func (t *Tender) yield(record raftstore.Pipeline, rival string) error {
	record.Flink.Rival = rival + "; so decisions are only advice until this pipeline is stopped and started again"
	if record.Flink.Shape++; record.Phase == raftstore.Running {
		record.Settled, record.Owed = record.Plan.Epoch, nil
	}
	err := t.conclude(record, "yield", record.Flink.Rival)
	if err == nil {
		t.detach()
	}
	return err
}

// steer is one turn of the control loop.
func (t *Tender) steer(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec, advisor *controller.Advisor) error {
	if stages := pinned(record); stages != nil && !spec.Advise {
		return t.conclude(Replanned(record, stages), "rescale", "going back to the sizes that are pinned: "+listSizes(stages))
	}
	if splits(record.Plan) {
		record.Flink.TwoPhase, record.Retiring = true, true
		return t.conclude(record, "restart", "stopping with a savepoint, to go on with two-phase aggregation")
	}
	if t.applied != record.Plan.Epoch {
		if err := t.job.Apply(ctx, record.Plan); err != nil {
			return err
		}
		t.applied = record.Plan.Epoch
	}
	advisor.Confine(record.Plan, record.Pins, pipeline.MaxFlinkParallelism)
	frozen := t.log.Frozen()
	t.job.pacer.held = frozen && spec.Adopts()
	ruling := t.Lookout.Look(ctx, t.job, advisor, record.Plan, frozen)
	if rival, ok := errors.AsType[*rivalError](t.Lookout.Blind); ok {
		return t.yield(record, rival.what)
	}
	if errors.Is(t.Lookout.Blind, errReplaced) {
		t.detach()
		return nil
	}
	next := record
	if t.job.Plan().Epoch == record.Plan.Epoch {
		next.Settled, next.Owed = record.Plan.Epoch, t.job.owed
	}
	if !spec.Adopts() && time.Now().After(t.checkpointAt) {
		if next = savedAt(next, restorePoint(t.job.monitor.checkpoints)); next.Flink.Savepoint != record.Flink.Savepoint {
			t.checkpointAt = time.Now().Add(checkpointRest)
		}
	}
	if ruling != nil {
		return t.enact(next, ruling, advisor)
	}
	if next.Settled != record.Settled || !maps.Equal(next.Owed, record.Owed) || next.Flink.Savepoint != record.Flink.Savepoint {
		return t.log.Note(next)
	}
	return nil
}

func (t *Tender) enact(record raftstore.Pipeline, ruling *controller.Ruling, advisor *controller.Advisor) error {
	if len(ruling.Stages) > 0 {
		record.Plan = ruling.Next(record.Plan)
	}
	err := t.log.Rule(record, ruling)
	if err == nil {
		advisor.Enacted(ruling, record.Plan)
	}
	return err
}

func splits(plan pipeline.Plan) bool {
	return slices.ContainsFunc(plan.Stages, func(stage pipeline.StagePlan) bool { return stage.Partitioning == pipeline.TSA })
}
