package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// launcher starts the pipelines of the run command.
type launcher struct {
	store   *raftstore.Store
	control *controller.Controller
	host    *lone.Host
	options dataplane.Options
	*reporter
	// blobs and spools are nil unless the run takes checkpoints.
	blobs  blob.Store
	spools *spool.Set

	// groups holds a *groupRun by name. amending is held while the members of one are changed.
	groups   sync.Map
	amending sync.Mutex
	// following counts the jobs that have yet to end, and statuses has the exit statuses of the others as its keys.
	following   sync.WaitGroup
	statuses    sync.Map
	interrupted context.Context
}

// launched is a pipeline of the run command, on either engine.
type launched interface {
	// await returns its exit status once it has ended.
	await(interrupted context.Context) int
	abort(cause error)
}

func (r *pipelineRun) abort(cause error) {
	r.job.Abort(cause)
	_ = r.job.Wait() // It ends with cause.
}

// startAll starts every pipeline, or aborts those that it has started.
func (s *launcher) startAll(ctx context.Context, specs []*pipeline.Spec) (runs []launched, err error) {
	for _, spec := range specs {
		var started launched
		if spec.Flink != nil {
			started, err = s.prepareOnFlink(ctx, spec)
		} else {
			started, err = s.start(ctx, spec)
		}
		if err != nil {
			for _, earlier := range runs {
				earlier.abort(err)
			}
			return nil, fmt.Errorf("%s: %w", spec.Name, err)
		}
		runs = append(runs, started)
	}
	return runs, nil
}

func (s *launcher) start(ctx context.Context, spec *pipeline.Spec) (run *pipelineRun, err error) {
	run = &pipelineRun{
		spec: spec, control: s.control, host: s.host, reporter: s.reporter, began: time.Now(), resumable: s.blobs != nil,
	}
	options, alarm := s.options, controller.NewAlarm()
	options.Active = alarm.Ring
	if run.resumable {
		if options.Checkpoints, err = s.resume(ctx, spec); err != nil {
			return nil, err
		}
		if from := options.Checkpoints.From; from.Number > 0 {
			run.say("going on from the checkpoint of %s, after %s",
				from.At.Format(time.DateTime), display.Counted(from.Records.Read, "record"))
		}
	}
	if run.plan, err = s.control.FirstPlan(ctx, spec); err != nil {
		return nil, err
	}
	if spec.Group {
		if run.group, err = s.prepareGroup(ctx, spec.Name, &options); err != nil {
			return nil, err
		}
		run.say("running %s as one job", display.Counted(int64(len(options.Members.Members)), "pipeline"))
	}
	run.job, err = dataplane.Start(ctx, spec, run.plan, options)
	if run.engine = (alarmed{run.job, alarm}); err == nil && spec.Group {
		run.group.Job = run.job
		s.groups.Store(spec.Name, run.group)
	}
	if errors.Is(err, dataplane.ErrStateUnused) {
		err = fmt.Errorf("%w; undo the edit, or start afresh with another --data", err)
	}
	for _, read := range spec.Reads() {
		if err == nil && read.TCP != nil && read.TCP.Listen {
			run.say("listening on %s", read.TCP.Address)
		}
	}
	return run, err
}

// alarmed is a job that is a controller.Sleeper.
type alarmed struct {
	*dataplane.Job
	*controller.Alarm
}

// group returns nil for a name that is not that of a running group.
func (s *launcher) group(name string) *groupRun {
	known, _ := s.groups.Load(name)
	group, _ := known.(*groupRun)
	return group
}

// observed is for controller.Options.OnObservation.
func (s *launcher) observed(spec *pipeline.Spec, plan pipeline.Plan, observation *pipeline.Observation) {
	s.reporter.observed(spec, plan, observation)
	if group := s.group(spec.Name); group != nil && observation.Group != nil {
		select {
		case group.observations <- *observation:
		default:
		}
	}
}

func (s *launcher) resume(ctx context.Context, spec *pipeline.Spec) (*dataplane.Checkpoints, error) {
	record, _ := s.store.Pipeline(spec.Name)
	if err := controller.CheckSavedState(&record, spec); err != nil {
		return nil, err
	}
	id, attempt, from, err := s.store.Resume(ctx, spec.Name)
	job := transport.Job{Pipeline: id, Attempt: attempt}
	return &dataplane.Checkpoints{
		Job: job, Store: s.blobs, From: from,
		Interval: dataplane.CommitInterval, Spools: s.spools,
		Commit: func(ctx context.Context, checkpoint pipeline.Checkpoint) (stale bool, err error) {
			return false, s.store.CommitCheckpoint(ctx, transport.Commitment{Job: job, Checkpoint: checkpoint})
		},
	}, err
}
