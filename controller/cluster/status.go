package cluster

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// List returns the pipelines in order of name.
func (c *Controller) List(ctx context.Context) ([]Summary, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) ([]Summary, error) {
		records, summaries := l.store.Export().Pipelines, []Summary{}
		for _, name := range slices.Sorted(maps.Keys(records)) {
			if record := records[name]; record.Wanted != raftstore.WantDeleted {
				summaries = append(summaries, summaryOf(record, l.tenderOf(record).seen.latest()))
			}
		}
		return summaries, nil
	})
}

// Status describes one pipeline.
func (c *Controller) Status(ctx context.Context, name string) (Status, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) (Status, error) {
		record, err := l.find(name)
		if err != nil {
			return Status{}, err
		}
		spec, err := l.specOf(record)
		if err != nil {
			return Status{}, err
		}
		status := statusOf(spec, record, l.tenderOf(record).seen.latest())
		// The tender is about to commit as much.
		if record.Phase == raftstore.Running && l.roster.fleet().missing(record.Crew) != "" {
			status.State = raftstore.Recovering
		}
		if status.State == raftstore.Running {
			status.ExpectedOutage = l.tenderOf(record).expectedOutage(spec, record).Round(time.Millisecond).Seconds()
		}
		return status, nil
	})
}

// Explain returns a pipeline's recent decisions.
func (c *Controller) Explain(ctx context.Context, name string) (Explanation, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) (Explanation, error) {
		record, err := l.find(name)
		return Explanation{Name: name, Decisions: record.Decisions}, err
	})
}

// Rejects writes a pipeline's rejected records to out as JSON lines, the oldest first. A refusal comes before any of them.
func (c *Controller) Rejects(ctx context.Context, name string, out io.Writer) error {
	_, err := asLeader(ctx, c, func(ctx context.Context, l *leader) (struct{}, error) {
		return struct{}{}, l.copyRejects(ctx, name, out)
	})
	return err
}

func (l *leader) copyRejects(ctx context.Context, name string, out io.Writer) error {
	record, err := l.find(name)
	if err != nil {
		return err
	}
	if spec, err := l.specOf(record); err == nil && spec.Rejects != "" {
		return refuse(ErrConflict, "the file of %q sends its rejects to %q: read them there", name, spec.Rejects)
	}
	blobs, err := l.blobs()
	if err != nil {
		return err
	}
	names, err := blobs.List(ctx, record.ID+"/rejects-")
	if err != nil {
		return err
	}
	for _, name := range names {
		lines, err := blobs.Get(ctx, name, nil)
		if err != nil {
			return err
		}
		if _, err := out.Write(lines); err != nil {
			return err
		}
	}
	return nil
}

func summaryOf(record raftstore.Pipeline, seen glance) Summary {
	summary := Summary{
		Name: record.Definition.Name, State: record.Phase, Revision: record.Revision,
		Problem: record.Problem, Records: record.Checkpoint.Records,
	}
	if record.Live() || record.Discarded {
		summary.Problem = cmp.Or(record.Problem, seen.problem)
	}
	if record.Live() {
		summary.Tasks = countTasks(record.Plan.Stages)
	}
	current := seen.attempt == record.Attempt && (record.Live() || record.Phase == raftstore.Finished)
	if current && seen.records.Read >= summary.Records.Read {
		summary.Records = seen.records
	}
	return summary
}

func statusOf(spec *pipeline.Spec, record raftstore.Pipeline, seen glance) Status {
	status := Status{
		Summary: summaryOf(record, seen), Lead: record.Lead, Attempt: record.Attempt,
		Epoch: record.Plan.Epoch, Settled: record.Settled == record.Plan.Epoch,
	}
	if last := record.Checkpoint; last.Number > 0 {
		status.Checkpoint = &CheckpointStatus{Number: last.Number, At: last.At, Bytes: last.Bytes, Written: last.Written}
	}
	if seen.attempt != record.Attempt || !record.Live() {
		seen = glance{}
	}
	if restore := seen.restore; restore != (pipeline.Restore{}) {
		status.Restore = &RestoreStatus{Rows: restore.Rows, Bytes: restore.Bytes, Seconds: restore.Took.Seconds()}
	}
	for i, specified := range spec.Stages {
		status.Stages = append(status.Stages, stageStatusOf(specified, record.Plan.Stages[i], record, seen))
	}
	return status
}

func stageStatusOf(specified *pipeline.Stage, plan pipeline.StagePlan, record raftstore.Pipeline, seen glance) StageStatus {
	pin, pinned := record.Pins[plan.Name]
	stage := StageStatus{
		Name: plan.Name, Parallelism: plan.Parallelism, Partitioning: plan.Partitioning, Tasks: []TaskStatus{},
		Pinned: pinned, Wanted: cmp.Or(pin, max(seen.wanted[plan.Name], plan.Parallelism)),
	}
	for _, step := range specified.Steps {
		stage.Steps = append(stage.Steps, step.Name)
	}
	if !record.Live() {
		stage.Parallelism = stage.Wanted
		return stage
	}
	var observed []pipeline.TaskObservation
	if i := slices.IndexFunc(seen.stages, func(s pipeline.StageObservation) bool { return s.Name == plan.Name }); i >= 0 {
		observed = seen.stages[i].Tasks
	}
	for number, worker := range plan.Workers {
		task := TaskStatus{ID: taskID(plan.Name, number), Worker: worker}
		if number < len(observed) {
			task.StateRows = observed[number].StateRows
		}
		stage.Tasks = append(stage.Tasks, task)
	}
	return stage
}
