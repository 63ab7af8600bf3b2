package flink

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// RunOptions are what a Run needs beside its pipeline.
type RunOptions struct {
	// Store is a lone one, which Control commits to.
	Store   *raftstore.Store
	Control *controller.Controller
	Output  Output
	// Tell is told of each step in the pipeline's life. Rulings go to the controller's OnDecision.
	Tell func(reason string)
}

// Run manages a pipeline on Flink as tsalps run does. One goroutine calls Wait, and the other methods are for any.
type Run struct {
	options RunOptions
	name    string
	advisor *controller.Advisor
	// spec is that of shape.
	spec  *pipeline.Spec
	shape uint64
	// begun says that the job has been found. Until then a fault ends the run, and from then on it is waited out.
	begun bool
	// told is the last thing that was, and failure that of the store.
	told    string
	failure error

	stopping atomic.Bool
	latest   atomic.Pointer[controller.Observer]
}

// NewRun goes on from what the store holds of the pipeline. It makes no request to Flink.
func NewRun(ctx context.Context, spec *pipeline.Spec, options RunOptions) (*Run, error) {
	_, err := options.Store.Lead(ctx)
	record, _ := options.Store.Pipeline(spec.Name)
	if err == nil {
		record, err = resumed(record, spec)
	}
	if err == nil {
		record.Definition.Directory, err = os.Getwd()
	}
	if err == nil {
		err = options.Store.Put(ctx, record)
	}
	if err != nil {
		return nil, err
	}
	r := &Run{options: options, name: spec.Name, spec: SpecOf(spec, &record), shape: record.Flink.Shape}
	r.advisor = options.Control.Advisor(r.spec)
	if r.latest.Store(new(controller.Observer)); record.Phase == raftstore.Finished {
		r.tell("an earlier run has read all of its input; to run it again, give another --data")
	}
	return r, r.advisor.Prime(ctx)
}

// resumed returns the record of an earlier run, if any, for the next. A job that it left running is taken over.
func resumed(record raftstore.Pipeline, spec *pipeline.Spec) (raftstore.Pipeline, error) {
	if err := controller.CheckSavedState(&record, spec); err != nil {
		return record, err
	}
	if record.Flink.Query == "" { // Any job that it names is someone else's.
		record.Flink.ID = ""
	}
	record.ID, record.Definition.Name = cmp.Or(record.ID, raftstore.NewID()), spec.Name
	record.Wanted, record.Flink.Rival, record.Flink.Records = raftstore.WantRunning, "", pipeline.RecordCounts{}
	if !spec.Adopts() && record.Flink.Query != spec.Query() {
		record.Revision++
	} else if !spec.Adopts() && record.Phase == raftstore.Finished {
		return record, nil
	}
	return record.Ended(raftstore.Pending, ""), nil
}

// Stop has Wait let go of a job that is only managed, and stop any other with a savepoint.
func (r *Run) Stop() { r.stopping.Store(true) }

// Records counts what has been read while the job was followed and, once a job of steps has ended, its output.
func (r *Run) Records() pipeline.RecordCounts {
	record, _ := r.options.Store.Pipeline(r.name)
	record.Flink.Records.Add(r.latest.Load().Observation.Records)
	return record.Flink.Records
}

// Troubles is empty, since Flink does not tell which step waits.
func (r *Run) Troubles() []pipeline.Trouble { return nil }

// Warnings says what keeps the job from being managed.
func (r *Run) Warnings() []string {
	record, _ := r.options.Store.Pipeline(r.name)
	warnings := []string{record.Problem, record.Flink.Rival}
	if blind := r.latest.Load().Failure; blind != nil {
		warnings = append(warnings, blind.Error())
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// Wait manages the pipeline until it has ended, or ctx has, and returns its record.
// The error says why it failed, or could not begin.
func (r *Run) Wait(ctx context.Context) (raftstore.Pipeline, error) {
	reconciler := NewReconciler(loneLog{r}, r.options.Output)
	defer reconciler.Close()
	for {
		record, _ := r.options.Store.Pipeline(r.name)
		switch r.begun = r.begun || record.Live() && record.Phase != raftstore.Pending; {
		case r.failure != nil:
			return record, r.failure
		case r.ends(record):
			return record, errors.New(record.Problem)
		case ctx.Err() != nil || !record.Live() && record.Phase != raftstore.Pending:
			return record, r.advisor.Save(context.WithoutCancel(ctx), true)
		}
		if err := r.turn(ctx, reconciler, record); err != nil && ctx.Err() == nil && !errors.Is(err, raftstore.ErrStale) {
			r.tell(err.Error())
		}
		r.latest.Store(new(reconciler.Observer))
		time.Sleep(controller.Interval)
	}
}

// ends reports whether the problem of a record is the end of the run.
func (r *Run) ends(record raftstore.Pipeline) bool {
	return record.Phase == raftstore.Failed || !r.begun && record.Phase == raftstore.Pending && record.Problem != ""
}

func (r *Run) turn(ctx context.Context, reconciler *Reconciler, record raftstore.Pipeline) error {
	if r.stopping.Load() && record.Wanted != raftstore.WantStopped {
		return r.put(record.Stopping())
	}
	if stage := record.ExpiredPin(r.options.Store.Now()); stage != "" {
		return r.advisor.Unpin(ctx, stage)
	}
	if record.Flink.Shape != r.shape {
		r.spec, r.shape = SpecOf(r.spec, &record), record.Flink.Shape
		r.advisor.Revise(r.spec)
	}
	return cmp.Or(reconciler.Turn(ctx, record, r.spec, r.advisor), r.advisor.Save(ctx, false))
}

func (r *Run) tell(news string) {
	if news != r.told {
		r.told = news
		r.options.Tell(news)
	}
}

// put commits even once the user has given up, since the record may be all that knows of a job.
func (r *Run) put(record raftstore.Pipeline, decisions ...raftstore.Decision) error {
	for i := range decisions {
		decisions[i].At, decisions[i].Epoch = time.Now(), record.Plan.Epoch
	}
	err := r.options.Store.Put(context.Background(), record, decisions...)
	if !errors.Is(err, raftstore.ErrStale) { // A pin has come between, and the next turn starts from that.
		r.failure = err
	}
	return err
}

// loneLog is the Log of a Run.
type loneLog struct{ *Run }

func (l loneLog) Note(record raftstore.Pipeline, decisions ...raftstore.Decision) error {
	err := l.put(record, decisions...)
	for _, decision := range decisions {
		if err == nil && !l.ends(record) {
			l.tell(decision.Reason)
		}
	}
	return err
}

func (l loneLog) Rule(record raftstore.Pipeline, ruling *controller.Ruling) error {
	return l.put(record, ruling.Entry)
}

func (l loneLog) Frozen() bool { return l.options.Store.Freeze().Holds(l.options.Store.Now()) }
