package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/spare"
	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/transport"
)

const (
	// tunedAtOnce is how many pipelines may have trials of their own at a time.
	tunedAtOnce = 4
	// recordingTimeout allows for the recording, and for sending it.
	recordingTimeout = time.Minute
)

// tuner is the self-tuning of one revision of a pipeline.
type tuner struct {
	revision uint64
	// cancel is nil unless the revision tunes itself.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// reconcileTuner has the present revision tune itself, if its file asks for that.
func (r *reconciler) reconcileTuner(record raftstore.Pipeline) {
	if r.tuner.revision == record.Revision || record.Group {
		return
	}
	r.endTuner()
	r.tuner.revision = record.Revision
	spec, advisor, err := r.advisorOf(record)
	if err != nil || !spec.Written().Tunes {
		return
	}
	subject := tuning.Subject{
		Spec: spec, Advisor: advisor, Pictures: r.directory, Turns: r.tuningTurns,
		Environment: spareWorkers{r.leader, record.Definition, spec.Goals},
		Limits:      search.Limits{Slots: r.roster.fleet().MostSlots()},
		Tell:        func(news string) { r.log.Info(news, "pipeline", r.name) },
	}
	if spec.Flink != nil {
		subject = r.tunedOnFlink(subject)
	}
	var ctx context.Context
	ctx, r.tuner.cancel = context.WithCancel(r.term)
	r.tuner.running.Go(func() { tuning.Run(ctx, subject) })
}

// endTuner takes back all that the tuner has told the advisor, which may by now be that of the next revision.
func (r *reconciler) endTuner() {
	if r.tuner.cancel == nil {
		return
	}
	r.tuner.cancel()
	r.tuner.running.Wait()
	r.tuner.cancel = nil
	advisor := r.seen.knownAdvisor()
	advisor.Tune(scaler.Tuning{})
	advisor.ShowTuning(nil)
}

// spareWorkers is the tuning.Environment of a pipeline that runs on workers.
type spareWorkers struct {
	*leader
	definition pipeline.Definition
	goals      pipeline.Goals
}

// Room implements tuning.Environment.
func (s spareWorkers) Room(context.Context) (tasks int) { return s.tuningRoom.refresh(s.trialRoom) }

// Record implements tuning.Environment.
func (s spareWorkers) Record(ctx context.Context) (*pipeline.Recording, error) {
	record, _ := s.store.Pipeline(s.definition.Name)
	lead, found := s.roster.fleet().Find(record.Lead)
	if !found {
		return nil, errors.New("no worker runs it")
	}
	ctx, cancel := context.WithTimeout(ctx, recordingTimeout)
	defer cancel()
	encoded, err := transport.FetchRecording(ctx, s.node, lead.Address, record.Job())
	if err != nil {
		return nil, fmt.Errorf("worker %s: %w", lead.Name, err)
	}
	return pipeline.DecodeRecording(encoded)
}

// Try implements tuning.Environment.
func (s spareWorkers) Try(
	ctx context.Context, recording *pipeline.Recording, configuration trial.Configuration, rate float64,
) (trial.Outcome, error) {
	try := trial.Procedure{Goals: s.goals}.In(spare.Runner{Trials: s.trials, Original: s.definition, Recording: recording})
	return try(ctx, configuration, rate)
}
