package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const (
	// trialPrefix starts the id of a trial, and that of no pipeline.
	trialPrefix = "trial-"
	// lastWrites is how long a worker may go on storing blobs for a trial that has ended.
	lastWrites = 5 * time.Second
)

// trialRunner is the spare workers as a trial.Runner.
type trialRunner struct {
	*leader
	original  pipeline.Definition
	modules   map[string][]byte
	recording *pipeline.Recording
	// fixed is that of a pipeline.Trial.
	fixed pipeline.Settings
}

// Start implements trial.Runner.
func (r trialRunner) Start(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Copy, error) {
	c := &trialCopy{leader: r.leader, configuration: configuration}
	c.ID, c.Name, c.Module = trialPrefix+raftstore.NewID(), r.original.Name, r.original.Code.ModuleHash()
	replay := pipeline.Trial{Rate: rate, Blob: c.ID + "/recording", Fixed: r.fixed}
	c.definition = r.original.TrialCopy(c.ID, r.recording, replay)
	spec, err := c.definition.Parse()
	if err != nil {
		return nil, view.Invalid("%w", err)
	}
	c.plan = configuration.Plan(spec)
	c.Tasks, c.Together = pipeline.CountTasks(c.plan.Stages), c.plan.Settings.Slots
	c.life, c.Dismiss = context.WithCancelCause(ctx)
	err = r.trials.Enter(&c.Trial)
	if nudge(r.trials.wake); err == nil {
		err = r.prepare(c, spec, replay.Blob)
	}
	if err == nil {
		err = c.launch()
	}
	if err != nil {
		return nil, errors.Join(c.blame(err), c.Close())
	}
	return c, nil
}

// prepare waits for a copy's seats, places it on them, and puts what its workers need in the store.
func (r trialRunner) prepare(c *trialCopy, spec *pipeline.Spec, recording string) error {
	select {
	case <-c.Seated:
	case <-c.life.Done():
		return c.life.Err()
	}
	var workers []placement.Worker
	for _, name := range slices.Sorted(maps.Keys(c.Seats)) {
		w, _ := r.roster.fleet().find(name)
		workers = append(workers, placement.Worker{
			Name: name, Zone: w.Zone, Rack: w.Rack, Slots: c.Seats[name].Tasks, Cores: w.Cores, Delay: w.delay,
		})
	}
	placed, err := placement.Place(new(placement.Measurements).Problem(spec, pipeline.Plan{}, c.plan, workers))
	if err != nil {
		return err
	}
	c.plan = placed.Assign(c.plan)
	blobs, err := r.blobs()
	if err == nil {
		err = blobs.Put(c.life, recording, r.recording.Encode())
	}
	if err != nil {
		return fmt.Errorf("cannot store the recording: %w", err)
	}
	return r.exclusively(func() error {
		return r.putModules(c.life, Submission{Pipelines: []pipeline.Definition{r.original}, Modules: r.modules})
	})
}

// sweepAfterTrials deletes what trials have stored, those of earlier leaders too. It returns at the end of the term.
func (l *leader) sweepAfterTrials() {
	for owed, failures := 2, 0; l.term.Err() == nil; {
		var again <-chan time.Time
		if err := l.sweepTrials(); err != nil {
			const longestDoubling = 6
			again, failures = time.After(time.Second<<failures), min(failures+1, longestDoubling)
		} else if owed, failures = owed-1, 0; owed > 0 {
			again = time.After(lastWrites)
		}
		select {
		case <-l.term.Done():
		case <-again:
		case <-l.trials.ended:
			owed = 2
		}
	}
}

func (l *leader) sweepTrials() error {
	blobs, err := l.blobs()
	if err != nil {
		return err
	}
	names, err := blobs.List(l.term, trialPrefix)
	for _, e := range l.trials.Present() {
		names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, e.ID+"/") })
	}
	if err != nil || len(names) == 0 {
		return err
	}
	// To a leader that has been deposed, the trials of the next would look abandoned.
	if err := l.store.Verify(l.term); err != nil {
		return err
	}
	l.sweepModules(l.term)
	return blob.DeleteEach(l.term, blobs, names)
}
