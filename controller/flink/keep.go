package flink

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// deletePatience is how long Flink may fail to cancel a job before its pipeline is deleted all the same.
const deletePatience = 10 * time.Second

// ownStep is one thing that brings the job of a pipeline's steps nearer to what is wanted.
type ownStep string

const (
	stepSubmit    ownStep = "submit"
	stepWatch     ownStep = "watch"
	stepAwait     ownStep = "await"     // Let the job run again, so that it can take a savepoint.
	stepSavepoint ownStep = "savepoint" // Stop the job with one.
	stepCancel    ownStep = "cancel"
	stepConclude  ownStep = "conclude" // Commit how the job has ended.
	stepAbandon   ownStep = "abandon"  // Commit that there is no job.
)

// retirement is how far the ending of one job has come.
type retirement struct {
	job     string
	deleted bool
	since   time.Time
	// request is that for a savepoint, once Flink has it.
	request string
}

// nextOwnStep takes a job that is zero if Flink does not have it.
func (r *Reconciler) nextOwnStep(record *raftstore.Pipeline, spec *pipeline.Spec, job rest.Job) ownStep {
	switch state := job.State; {
	case r.retirement.request != "":
		return stepSavepoint
	case state.Ended():
		return stepConclude
	case state == "" && record.Phase == raftstore.Pending && !record.Retiring && r.refusal == nil:
		return stepSubmit
	case state == "":
		return stepAbandon
	case !record.Retiring:
		return stepWatch
	case job.Batch || r.retirement.deleted:
		return stepCancel
	case state == rest.Running:
		return stepSavepoint
	case len(record.Flink.Vertices) > 0 && time.Since(r.retirement.since) < spec.Goals.Recovery:
		return stepAwait // It has run before, and each rescale is such a gap.
	default:
		return stepCancel
	}
}

// keep takes one step in the life of a pipeline's own job, and reports whether that only needs steering.
// No step waits for a savepoint, which may take minutes in which the pipeline can be deleted.
func (r *Reconciler) keep(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec) (steerable bool, err error) {
	deleted := record.Wanted == raftstore.WantDeleted
	if last := r.retirement; !record.Retiring || last.job != record.Flink.ID || last.deleted != deleted {
		if r.retirement = (retirement{}); record.Retiring {
			r.retirement = retirement{job: record.Flink.ID, deleted: deleted, since: time.Now()}
		}
	}
	client, err := rest.New(*spec.Flink, rest.ReadWrite)
	if err != nil {
		return false, r.thwarted(ctx, record, err)
	}
	defer client.Close()
	job, err := client.Job(ctx, record.Flink.ID)
	if err != nil && !rest.IsNotFound(err) {
		return false, r.thwarted(ctx, record, err)
	}
	step, refusal := r.nextOwnStep(&record, spec, job), r.refusal
	switch r.refusal = nil; step {
	case stepSubmit:
		if r.refusal = r.submit(ctx, client, record, spec); r.refusal != nil {
			return false, nil
		}
		r.quietUntil = time.Now().Add(startingTime)
		return r.watch(record, spec, fmt.Sprintf("submitted as job %s, %s", record.Flink.ID, goingOn(record)))
	case stepWatch:
		return r.watch(record, spec, fmt.Sprintf("taking over job %s, which Flink already has", job.ID))
	case stepAwait:
		return false, r.complain(ctx, record, fmt.Errorf("no savepoint can be taken yet: %w", notRunning(ctx, client, job.JobSummary)))
	case stepSavepoint:
		return false, r.stop(ctx, client, record, spec)
	case stepCancel:
		return false, r.thwarted(ctx, record, client.Cancel(ctx, job.ID))
	case stepConclude:
		return false, r.ended(ctx, client, record, spec, job)
	default:
		return false, r.abandon(record, refusal)
	}
}

// watch is for a job that Flink has taken, as news says. One whose input ends is left to run as fast as it can.
func (r *Reconciler) watch(record raftstore.Pipeline, spec *pipeline.Spec, news string) (steerable bool, err error) {
	switch {
	case record.Phase == raftstore.Pending:
		record.Phase, record.Problem = raftstore.Running, ""
		return false, r.conclude(record, "submit", news)
	case !spec.Endless() && record.Phase != raftstore.Running:
		record.Phase, record.Problem = raftstore.Running, ""
		return false, r.log.Note(record)
	}
	return spec.Endless(), nil
}

// stop retires a job once it has ended with a savepoint.
func (r *Reconciler) stop(ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec) error {
	savepoint, err := r.savepoint(ctx, client, record, spec)
	if err != nil {
		r.retirement.request = ""
		return r.complain(ctx, record, fmt.Errorf("job %s is not stopped yet: %w", record.Flink.ID, err))
	}
	if savepoint == "" {
		return nil
	}
	return r.retire(r.tally(ctx, client, savedAt(record, savepoint), spec))
}

// savepoint asks for one unless that is done, and returns its path once it is taken.
// A job that is to follow is planned first, so that a bad edit stops nothing.
func (r *Reconciler) savepoint(
	ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec,
) (string, error) {
	if r.retirement.request != "" {
		return client.Savepoint(ctx, record.Flink.ID, r.retirement.request)
	}
	if record.Wanted == raftstore.WantRunning && spec.Endless() {
		if err := r.prepare(ctx, record, spec); err != nil {
			return "", err
		}
	}
	directory, err := savepointDirectory(ctx, client, spec)
	if err == nil {
		r.retirement.request, err = client.Stop(ctx, record.Flink.ID, directory)
	}
	return "", err
}

// thwarted commits why Flink has not done its part, if it has not. That holds up a deletion only for a while.
func (r *Reconciler) thwarted(ctx context.Context, record raftstore.Pipeline, cause error) error {
	switch {
	case cause == nil:
		return nil
	case r.retirement.deleted && time.Since(r.retirement.since) > deletePatience:
		problem := fmt.Sprintf("job %s may still run, so cancel it in Flink: %v", record.Flink.ID, cause)
		return r.conclude(record.Ended(raftstore.Stopped, problem), "stop", problem)
	default:
		return r.complain(ctx, record, cause)
	}
}
