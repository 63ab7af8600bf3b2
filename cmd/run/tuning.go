package run

import (
	"context"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/cmd/localtrial"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline"
)

// tuneAll has the pipelines that ask for it tune themselves, one at a time, until stop is called or the run is interrupted.
func (l *launcher) tuneAll(runs []launched, definitions []pipeline.Definition) (stop func()) {
	ctx, cancel := context.WithCancel(l.interrupted)
	var tuners sync.WaitGroup
	turns := make(chan struct{}, 1)
	for _, started := range runs {
		subject := tuning.Subject{Turns: turns}
		switch run := started.(type) {
		case *pipelineRun:
			if !run.spec.Tunes { // A group has no definition.
				continue
			}
			own := slices.IndexFunc(definitions, func(d pipeline.Definition) bool { return d.Name == run.spec.Name })
			subject.Spec, subject.Environment = run.spec, thisMachine{run.job, run.spec, definitions[own], l.options.Code}
		case *flinkRun:
			subject.Spec, subject.Environment = run.spec, &trials.Environment{Spec: run.spec, Recorder: localtrial.RecordForFlink}
		}
		if subject.Spec != nil && subject.Spec.Tunes {
			subject.Tell = func(news string) { l.tellDecision(subject.Spec.Name, news) }
			tuners.Go(func() { l.host.Tune(ctx, l.control, subject) })
		}
	}
	return func() {
		cancel()
		tuners.Wait()
	}
}

// thisMachine is the tuning.Environment of a run. Its trials have a low priority, so they get only the time that is spare.
type thisMachine struct {
	*dataplane.Job
	spec       *pipeline.Spec
	definition pipeline.Definition
	code       *linker.Linker
}

func (m thisMachine) Room(context.Context) int { return localtrial.Room(m.spec) }

func (m thisMachine) Try(
	ctx context.Context, recording *pipeline.Recording, configuration trial.Configuration, rate float64,
) (trial.Outcome, error) {
	return trial.Procedure{Goals: m.spec.Goals}.In(localtrial.For(m.code, m.definition, recording))(ctx, configuration, rate)
}
