package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// launcher starts the pipelines of the run command.
type launcher struct {
	*storage
	control *controller.Controller
	host    *lone.Host
	options dataplane.Options
	*reporter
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
func (l *launcher) startAll(ctx context.Context, specs []*pipeline.Spec) (runs []launched, err error) {
	for _, spec := range specs {
		var started launched
		if spec.Flink != nil {
			started, err = l.prepareOnFlink(ctx, spec)
		} else {
			started, err = l.start(ctx, spec)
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

func (l *launcher) start(ctx context.Context, spec *pipeline.Spec) (run *pipelineRun, err error) {
	run = &pipelineRun{
		spec: spec, control: l.control, host: l.host, reporter: l.reporter, began: time.Now(), resumable: l.blobs != nil,
	}
	options, alarm := l.options, controller.NewAlarm()
	options.Active = alarm.Ring
	if run.resumable {
		if options.Checkpoints, err = l.resume(ctx, spec); err != nil {
			return nil, err
		}
		if from := options.Checkpoints.From; from.Number > 0 {
			run.say("going on from the checkpoint of %s, after %s",
				from.At.Format(time.DateTime), plural.Count(from.Records.Read, "record"))
		}
	}
	if run.plan, err = l.control.FirstPlan(ctx, spec); err != nil {
		return nil, err
	}
	if spec.Group {
		if run.group, err = l.prepareGroup(ctx, spec.Name, &options); err != nil {
			return nil, err
		}
		run.say("running %s as one job", plural.Count(len(options.Members.Members), "pipeline"))
	}
	run.job, err = dataplane.Start(ctx, spec, run.plan, options)
	if run.engine = (alarmed{run.job, alarm}); err == nil && spec.Group {
		run.group.GroupJob = groupJob{run.job}
	}
	if errors.Is(err, checkpoint.ErrStateUnused) {
		err = fmt.Errorf("%w; undo the edit, or start afresh with another --data", err)
	}
	for _, read := range spec.Reads() {
		if socket, is := read.Connector.(*pipeline.Endpoint); err == nil && is && socket.Listen {
			run.say("listening on %s", socket.Address)
		}
	}
	return run, err
}

// alarmed is a job that is a controller.Sleeper.
type alarmed struct {
	*dataplane.Job
	*controller.Alarm
}

// observed is for controller.Options.OnObservation.
func (l *launcher) observed(spec *pipeline.Spec, plan pipeline.Plan, observation *pipeline.Observation) {
	l.reporter.observed(spec, plan, observation)
	l.host.Observed(spec.Name, observation)
}
