package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// flinkPatience is how long a request waits for Flink to act, which takes a checkpoint and perhaps a cool-down.
const flinkPatience = 20 * time.Second

// reconcileOnFlink is the turn of a pipeline that the leader manages itself, with no worker and no slot.
func (r *reconciler) reconcileOnFlink(record raftstore.Pipeline, spec *pipeline.Spec, advisor *controller.Advisor) error {
	if !record.Live() && (record.Wanted == raftstore.WantDeleted || record.Discarded) {
		r.parting.Store(&record.Problem)
		r.flinkTrials.Delete(r.name)
		record.Flink.Savepoint = ""
		return r.purge(record)
	}
	if stage := record.ExpiredPin(r.store.Now()); stage != "" {
		return r.unpin(record, stage)
	}
	if r.flink == nil {
		r.flink = flink.NewReconciler(flinkLog{r}, flink.Output{})
	}
	err := r.flink.Turn(r.term, record, spec, advisor)
	if observer := &r.flink.Observer; observer.Failure != nil {
		r.seen.miss(record.Attempt, observer.Failure.Error())
	} else {
		r.seen.note(record, &transport.Report{Observation: observer.Observation})
	}
	return err
}

// tunedOnFlink returns a subject whose trials run in Flink's free slots, or on TaskManagers that are added for them.
func (r *reconciler) tunedOnFlink(subject tuning.Subject) tuning.Subject {
	spec := subject.Spec.Written()
	environment := &trials.Environment{Spec: spec, Recorder: r.config.Recorder}
	environment.Reserve = func() int { return r.flinkReserve(spec.Flink.URL) }
	r.flinkTrials.Store(r.name, environment)
	subject.Spec, subject.Environment = spec, environment
	return trials.OnStages(subject)
}

// flinkLog is the flink.Log of a reconciler.
type flinkLog struct{ *reconciler }

func (l flinkLog) Note(record raftstore.Pipeline, decisions ...raftstore.Decision) error {
	return l.exclusively(func() error { return l.put(l.term, record, decisions...) })
}

func (l flinkLog) Rule(record raftstore.Pipeline, ruling *controller.Ruling) error {
	return l.exclusively(func() error {
		if len(ruling.Stages) > 0 && ruling.Action != controller.Followed && l.Frozen() {
			return raftstore.ErrStale
		}
		return l.put(l.term, record, ruling.Entry)
	})
}

func (l flinkLog) Frozen() bool { return l.freeze() != nil }

// onFlink returns the spec of the pipeline that a user names if it is for Flink, and otherwise nil.
func (l *leader) onFlink(name string) *pipeline.Spec {
	if record, err := l.find(name); err == nil {
		if spec, err := l.specOf(record); err == nil && spec.Flink != nil {
			return spec
		}
	}
	return nil
}

// checkSubmittable refuses steps that a leader could not have Flink run.
func checkSubmittable(spec *pipeline.Spec) error {
	if spec.Flink == nil || spec.Adopts() {
		return nil
	}
	script, err := sql.Compile(spec, sql.Options{})
	if err != nil {
		return view.Invalid("%w", err)
	}
	if len(script.Printed) > 0 {
		return view.Invalid("%q writes to standard output, which a cluster does not have: write a file, or use tsalps run", spec.Name)
	}
	return nil
}

// checkEngine refuses an edit that would leave a job behind with nobody to stop it, or its state with no engine to load it.
func checkEngine(record raftstore.Pipeline, before, after *pipeline.Spec) error {
	switch {
	case (before.Flink == nil) != (after.Flink == nil) || before.Adopts() != after.Adopts():
		return view.Conflict("an edit cannot move %q to another engine, or between steps and a running job: "+
			"delete it first, or give the new one another name", after.Name)
	case after.Flink != nil && !after.Adopts() && before.Flink.URL != after.Flink.URL && record.Phase == raftstore.Running:
		return view.Conflict("%q runs at %s: stop it before you give it another URL", after.Name, before.Flink.URL)
	}
	return nil
}

// pinOnFlink returns a pipeline with a pin, which Flink is asked for whether it has the slots or not.
func pinOnFlink(spec *pipeline.Spec, record raftstore.Pipeline, wanted view.Pin) (raftstore.Pipeline, error) {
	if spec.Advise && wanted.Tasks > 0 {
		return record, view.Conflict("%q changes nothing in Flink, since %s", spec.Name,
			cmp.Or(record.Flink.Rival, `its file has "advise: true"`))
	}
	name := wanted.Stage.Name
	record = record.Pinned(name, wanted.Tasks, wanted.Until)
	stages := transition.WithPins(record.Plan.Stages, record.Pins)
	if record.Steady() && !transition.SameStages(stages, record.Plan.Stages) {
		record = flink.Replanned(record, stages)
	}
	return record, nil
}

func (l *leader) rescaleOnFlink(ctx context.Context, name string, rescaling view.Rescaling) (outcome view.Outcome, err error) {
	var epoch uint64
	if err := l.exclusively(func() error {
		record, err := l.find(name)
		if err != nil {
			return err
		}
		spec, err := l.specOf(record)
		if err != nil {
			return err
		}
		if len(spec.Stages) == 0 {
			return view.Conflict("the vertices of %q are not known until its job runs: 'tsalps status %[1]s' says more", name)
		}
		wanted, err := rescaling.Pin(spec, l.store.Now())
		if err != nil {
			return err
		}
		if record, err = pinOnFlink(spec, record, wanted); err != nil {
			return err
		}
		epoch, outcome.Message = record.Plan.Epoch, wanted.String()
		return l.put(ctx, record, raftstore.Decision{Action: "rescale", Reason: outcome.Message})
	}); err != nil {
		return outcome, err
	}
	record, err := l.awaitFlink(ctx, name, func(now raftstore.Pipeline) bool { return now.Settled >= epoch || !now.Steady() })
	switch {
	case !record.Steady():
		outcome.Warning = outcomeOf(record).Message + ", so this holds from when its job runs"
	case record.Settled < epoch:
		outcome.Warning = "Flink has yet to restart the job, which it does at a checkpoint, after its cool-down and once it has slots"
	case len(record.Owed) > 0:
		outcome.Warning = "it has fewer tasks than are wanted, until Flink has slots for them"
	}
	return outcome, err
}

// awaitFlink is awaitPipeline, but that it returns the pipeline as it is once Flink has had its time.
func (l *leader) awaitFlink(ctx context.Context, name string, done func(raftstore.Pipeline) bool) (raftstore.Pipeline, error) {
	patient, cancel := context.WithTimeout(ctx, flinkPatience)
	defer cancel()
	record, err := l.awaitPipeline(patient, name, done)
	if errors.Is(err, context.DeadlineExceeded) {
		err = ctx.Err()
	}
	return record, err
}

// stoppedOnFlink says what a stop has done to the job.
func stoppedOnFlink(record raftstore.Pipeline, spec *pipeline.Spec) view.Outcome {
	outcome := outcomeOf(record)
	switch {
	case record.Retiring:
		outcome.Message = fmt.Sprintf("%s is stopping, once Flink has taken its savepoint", spec.Name)
	case spec.Adopts():
		outcome.Message += ", and its job runs on in Flink"
	case record.Flink.Savepoint != "":
		outcome.Message += ", at " + record.Flink.Savepoint
	}
	return outcome
}
