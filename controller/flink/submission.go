package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/flink/submit"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// listAge is how long Flink's list of jobs may show one that has ended as running.
const listAge = 5 * time.Second

// Output says what becomes of that of a pipeline's steps. Its zero value suits a cluster.
type Output struct {
	// Earlier is for that of an earlier run.
	Earlier sql.Earlier
	// Stdout takes the rows that are written to "-", once the job has finished.
	Stdout io.Writer
}

func (o Output) compile(record raftstore.Pipeline, spec *pipeline.Spec) (*sql.Script, error) {
	options := sql.Options{
		Directory: record.Definition.Directory, Run: record.Flink.ID, Earlier: o.Earlier,
		TwoPhase: record.Flink.TwoPhase, Sizes: map[string]int{},
	}
	for i, vertex := range record.Flink.Vertices {
		if spec.Endless() {
			options.Sizes[vertex.ID] = record.Plan.Stages[i].Parallelism
		}
	}
	return sql.Compile(spec.Written(), options)
}

// submission is a job that Flink's client has planned, or has failed to. Planning
// takes seconds, so it is done while any job that has to make way still runs.
type submission struct {
	// revision is that of the record that it was made for.
	revision uint64
	planner  *submit.Planner
	err      error
}

// prepare plans the next job of a pipeline, unless that has been tried.
func (r *Reconciler) prepare(ctx context.Context, record raftstore.Pipeline, spec *pipeline.Spec) error {
	if r.next != nil && r.next.revision == record.Revision {
		return r.next.err
	}
	r.discardNext()
	s := &submission{revision: record.Revision}
	r.next = s
	var script *sql.Script
	if script, s.err = r.output.compile(record, spec); s.err != nil {
		return s.err
	}
	if s.planner, s.err = submit.Start(ctx); s.err != nil {
		return s.err
	}
	if s.err = s.planner.Plan(script); s.err != nil {
		s.planner.Close()
	}
	return s.err
}

func (r *Reconciler) discardNext() {
	if r.next != nil && r.next.planner != nil {
		r.next.planner.Close()
	}
	r.next = nil
}

func (r *Reconciler) submit(ctx context.Context, client *rest.Client, record raftstore.Pipeline, spec *pipeline.Spec) error {
	defer r.discardNext()
	if spec.Endless() {
		if _, err := savepointDirectory(ctx, client, spec); err != nil {
			return err
		}
		if err := r.checkNamesake(ctx, client, record); err != nil {
			return err
		}
	}
	if err := r.prepare(ctx, record, spec); err != nil {
		return err
	}
	job := record.Flink
	return r.next.planner.Submit(ctx, client, submit.Job{ID: job.ID, Savepoint: job.Savepoint, AllowLostState: job.MayLoseState})
}

// checkNamesake refuses to run beside a job that a killed run has left behind, which would write to the same places.
func (r *Reconciler) checkNamesake(ctx context.Context, client *rest.Client, record raftstore.Pipeline) error {
	for began := time.Now(); ; {
		jobs, err := client.Jobs(ctx)
		i := slices.IndexFunc(jobs, func(job rest.JobSummary) bool {
			return job.Name == record.Definition.Name && !job.State.Ended() && job.ID != r.retired && job.ID != record.Flink.ID
		})
		if i < 0 {
			return err
		}
		if time.Since(began) > listAge {
			return fmt.Errorf("%s already runs a job named %q, with the id %s; cancel that in Flink, or rename the pipeline",
				client.URL(), jobs[i].Name, jobs[i].ID)
		}
		time.Sleep(searchRest)
	}
}

// savepointDirectory goes by the pipeline's settings, and then by the cluster's.
func savepointDirectory(ctx context.Context, client *rest.Client, spec *pipeline.Spec) (string, error) {
	cluster, err := client.Settings(ctx)
	setting := func(key, older string) string {
		own, unrevealed := spec.Flink.Settings[key].Reveal()
		err = cmp.Or(err, unrevealed)
		return cmp.Or(own, cluster[key], cluster[older])
	}
	checkpoints := setting("execution.checkpointing.dir", "state.checkpoints.dir")
	savepoints := setting("execution.checkpointing.savepoint-dir", "state.savepoints.dir")
	if err == nil && checkpoints == "" {
		err = errors.New(`its state would have nowhere to go; set execution.checkpointing.dir in Flink, or under "settings"`)
	}
	return cmp.Or(savepoints, strings.TrimSuffix(checkpoints, "/")+"/savepoints"), err
}
