package flink

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/submit"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// retire commits that a job has made way. If its record was changed meanwhile, the next turn finds the job ended.
func (r *Reconciler) retire(record raftstore.Pipeline, counts string) error {
	r.retired, record.Flink.ID = record.Flink.ID, ""
	reason := "the job is cancelled"
	if savepoint := record.Flink.Savepoint; savepoint != "" && record.Wanted != raftstore.WantDeleted {
		reason = "the job is stopped, at " + savepoint
	}
	return r.conclude(record.Ended(raftstore.Pending, ""), "stop", reason+counts)
}

// ended commits the end of a job. To Flink, one that was stopped with a savepoint has finished too.
func (r *Reconciler) ended(
	ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec, job rest.Job,
) error {
	var checkpoints rest.Checkpoints
	if !job.Batch && record.Wanted != raftstore.WantDeleted {
		var err error
		if checkpoints, err = client.FinalCheckpoints(ctx, job.ID); err != nil {
			return r.complain(ctx, record, err)
		}
	}
	record = savedAt(record, restorePoint(checkpoints))
	finished := job.State == rest.Finished && checkpoints.Savepoint == "" && !spec.Endless()
	if record.Retiring && (!finished || record.Began != record.Revision) {
		return r.retire(record, "")
	}
	if finished {
		return r.finish(ctx, client, record, spec)
	}
	if record.Flink.ID = ""; job.State == rest.Failed {
		return r.fail(record, notRunning(ctx, client, job.JobSummary))
	}
	return r.fail(record, fmt.Errorf("someone has stopped job %s in Flink", job.ID))
}

func (r *Reconciler) finish(ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec) error {
	script, err := r.output.compile(record, spec)
	if err == nil {
		err = submit.Print(script, r.output.Stdout)
	}
	record, counts := r.tally(ctx, client, record, spec)
	if record.Flink.ID, record.Flink.Savepoint = "", ""; err != nil {
		return r.fail(record, err)
	}
	return r.conclude(record.Ended(raftstore.Finished, ""), "finish", "all input is read and all output is written"+counts)
}

// abandon is for a job that Flink does not have. One that it has lost is not submitted again
// unasked, since it may have written more output after the last checkpoint that was seen.
func (r *Reconciler) abandon(record raftstore.Pipeline, refusal error) error {
	lost := fmt.Errorf("job %s is gone from Flink, as after a restart without high availability", record.Flink.ID)
	if record.Retiring && (record.Phase == raftstore.Pending || record.Wanted == raftstore.WantDeleted) {
		return r.retire(record, "")
	}
	if record.Flink.ID = ""; refusal != nil {
		return r.conclude(record.Ended(raftstore.Failed, refusal.Error()), "fail", refusal.Error())
	}
	return r.fail(record, lost)
}

func (r *Reconciler) fail(record raftstore.Pipeline, cause error) error {
	problem := fmt.Sprintf("%v; if it is started again, it is %s", cause, goingOn(record))
	return r.conclude(record.Ended(raftstore.Failed, problem), "fail", problem)
}

// restorePoint returns the latest savepoint or checkpoint that a job can be started from, if it has one.
func restorePoint(checkpoints rest.Checkpoints) string {
	const inMemory = "<checkpoint-not-externally-addressable>"
	if checkpoints.Latest.Path == inMemory {
		return checkpoints.Savepoint
	}
	return cmp.Or(checkpoints.Savepoint, checkpoints.Latest.Path)
}

func goingOn(record raftstore.Pipeline) string {
	if record.Flink.Savepoint == "" {
		return "at the start of its input"
	}
	return "going on from " + record.Flink.Savepoint
}

// tally returns a pipeline with the counts of its job, which has ended, and words for them. They start again at each restart.
func (r *Reconciler) tally(
	ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec,
) (raftstore.Pipeline, string) {
	counts, _ := client.Accumulators(ctx, record.Flink.ID)
	record.Flink.Records = pipeline.RecordCounts{Written: counts["written"], Rejected: counts["rejected"]}
	var words string
	if written, counted := counts["written"]; counted && !spec.Endless() {
		words = fmt.Sprintf("; rows written: %d", written)
	}
	if rejected := record.Flink.Records.Rejected; rejected > 0 {
		if words += fmt.Sprintf("; records rejected: %d", rejected); spec.Endless() {
			words += " or more"
		}
		if script, err := r.output.compile(record, spec); err == nil && script.Rejects != "" {
			words += ", in " + script.Rejects
		}
	}
	return record, words
}
