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

// Reconciler keeps one pipeline on Flink as its record wants it. A new one goes on where any other left off.
// It is for one goroutine.
type Reconciler struct {
	log    Log
	output Output
	// Observer has the latest news of the job.
	Observer controller.Observer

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

// NewReconciler returns one that has made no request.
func NewReconciler(log Log, output Output) *Reconciler { return &Reconciler{log: log, output: output} }

// Close lets go of the job, which runs on.
func (r *Reconciler) Close() {
	r.detach()
	r.discardNext()
}

func (r *Reconciler) detach() {
	if r.job != nil {
		r.job.Close()
		r.read = r.job.read
	}
	r.job, r.applied, r.Observer = nil, 0, controller.Observer{}
}

// Turn takes one step, and is to be called several times a second. spec is the SpecOf the record, and advisor is for that spec.
func (r *Reconciler) Turn(
	ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec, advisor *controller.Advisor,
) error {
	if r.job != nil && record.Live() && !record.Retiring {
		return r.steer(ctx, record, spec, advisor)
	}
	r.detach()
	switch {
	case !record.Live() && (record.Phase == raftstore.Pending || record.Phase == raftstore.Recovering):
		r.quietUntil = time.Time{}
		return r.log.Note(launched(record, spec))
	case !record.Live():
		r.discardNext()
		return nil
	case record.Retiring && spec.Adopts():
		return r.conclude(record.Ended(raftstore.Pending, ""), "stop", "letting go of the job, which runs on as it is")
	case time.Now().Before(r.searchAt):
		return nil
	}
	defer func() { r.searchAt = time.Now().Add(searchRest) }()
	if !spec.Adopts() {
		if steerable, err := r.keep(ctx, record, spec); !steerable {
			return err
		}
	}
	return r.attach(ctx, record, spec)
}

func (r *Reconciler) attach(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec) error {
	var own *steps
	if !spec.Adopts() {
		script, err := r.output.compile(record, spec)
		if err != nil {
			return err
		}
		own = &steps{script: script, twoPhase: record.Flink.TwoPhase}
	}
	job, err := attach(ctx, spec, record.Flink.ID, own)
	switch {
	case errors.Is(err, errEnded):
		return r.conclude(record.Ended(raftstore.Finished, ""), "finish", err.Error())
	case err != nil:
		return r.complain(ctx, record, err)
	case job.rival != "":
		job.Close()
		return r.yield(record, job.rival)
	}
	r.job, job.read, r.quietUntil = job, r.read, time.Time{}
	next := attached(record, job)
	if reflect.DeepEqual(next, record) {
		return nil
	}
	reason := fmt.Sprintf("following job %s, whose vertices have these tasks: %s", next.Flink.ID, listSizes(job.Plan().Stages))
	if err = r.conclude(next, string(scaler.Start), reason); err != nil {
		r.detach()
	}
	return err
}

// yield leaves the job to whoever else scales it. From then on the client only reads.
func (r *Reconciler) yield(record raftstore.Pipeline, rival string) error {
	record.Flink.Rival = rival + "; so decisions are only advice until this pipeline is stopped and started again"
	if record.Flink.Shape++; record.Phase == raftstore.Running {
		record.Settled, record.Owed = record.Plan.Epoch, nil
	}
	err := r.conclude(record, "yield", record.Flink.Rival)
	if err == nil {
		r.detach()
	}
	return err
}

// steer is one turn of the control loop.
func (r *Reconciler) steer(
	ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec, advisor *controller.Advisor,
) error {
	if stages := pinned(record); stages != nil && !spec.Advise {
		return r.conclude(Replanned(record, stages), "rescale", "going back to the sizes that are pinned: "+listSizes(stages))
	}
	if splits(record.Plan) {
		record.Flink.TwoPhase, record.Retiring = true, true
		return r.conclude(record, "restart", "stopping with a savepoint, to go on with two-phase aggregation")
	}
	if r.applied != record.Plan.Epoch {
		if err := r.job.Apply(ctx, record.Plan); err != nil {
			return err
		}
		r.applied = record.Plan.Epoch
	}
	advisor.Confine(record.Plan, record.Pins, pipeline.MaxFlinkParallelism)
	frozen := r.log.Frozen()
	r.job.pacer.held = frozen && spec.Adopts()
	ruling := r.Observer.Observe(ctx, r.job, advisor, record.Plan, frozen)
	if rival, ok := errors.AsType[*rivalError](r.Observer.Failure); ok {
		return r.yield(record, rival.what)
	}
	if errors.Is(r.Observer.Failure, errReplaced) {
		r.detach()
		return nil
	}
	next := record
	if r.job.Plan().Epoch == record.Plan.Epoch {
		next.Settled, next.Owed = record.Plan.Epoch, r.job.owed
	}
	if !spec.Adopts() && time.Now().After(r.checkpointAt) {
		if next = savedAt(next, restorePoint(r.job.monitor.checkpoints)); next.Flink.Savepoint != record.Flink.Savepoint {
			r.checkpointAt = time.Now().Add(checkpointRest)
		}
	}
	if ruling != nil {
		return r.enact(next, ruling, advisor)
	}
	if next.Settled != record.Settled || !maps.Equal(next.Owed, record.Owed) || next.Flink.Savepoint != record.Flink.Savepoint {
		return r.log.Note(next)
	}
	return nil
}

func (r *Reconciler) enact(record raftstore.Pipeline, ruling *controller.Ruling, advisor *controller.Advisor) error {
	if len(ruling.Stages) > 0 {
		record.Plan = ruling.Next(record.Plan)
	}
	err := r.log.Rule(record, ruling)
	if err == nil {
		advisor.Enacted(ruling, record.Plan)
	}
	return err
}

func splits(plan pipeline.Plan) bool {
	return slices.ContainsFunc(plan.Stages, func(stage pipeline.StagePlan) bool { return stage.Partitioning == pipeline.TSA })
}
