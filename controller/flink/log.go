package flink

import (
	"context"
	"errors"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// complaintRest keeps a fault whose words keep changing from flooding the log.
	complaintRest = 10 * time.Second
	// startingTime is how long a job that has been submitted may take to run before that is news.
	startingTime = 10 * time.Second
)

// Log is where a Reconciler commits. Both commits give raftstore.ErrStale for a record that has been overtaken.
type Log interface {
	// Note commits a step in a pipeline's life.
	Note(record raftstore.Pipeline, decisions ...raftstore.Decision) error
	// Rule commits what the pipeline's advisor has ruled.
	Rule(record raftstore.Pipeline, ruling *controller.Ruling) error
	Frozen() bool
}

func (r *Reconciler) conclude(record raftstore.Pipeline, action, reason string) error {
	return r.log.Note(record, raftstore.Decision{Action: action, Reason: reason})
}

// complain commits why the job cannot be managed now. A pipeline stays pending only while no job has been found.
func (r *Reconciler) complain(ctx context.Context, record raftstore.Pipeline, problem error) error {
	if ctx.Err() != nil || record.Problem == problem.Error() || time.Now().Before(r.quietUntil) {
		return ctx.Err()
	}
	record.Problem, r.quietUntil = problem.Error(), time.Now().Add(complaintRest)
	if _, found := errors.AsType[*notRunningError](problem); found || record.Phase == raftstore.Running {
		record.Phase = raftstore.Recovering
	}
	err := r.conclude(record, "wait", record.Problem)
	if err != nil {
		r.quietUntil = time.Time{}
	}
	return err
}
