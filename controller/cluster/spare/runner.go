package spare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// Runner is a trial.Runner for one pipeline.
type Runner struct {
	Trials   *Trials
	Original pipeline.Definition
	// Modules has, by hash, those that the store may lack.
	Modules   map[string][]byte
	Recording *pipeline.Recording
	// Fixed is that of a pipeline.Trial.
	Fixed pipeline.Settings
}

// Start implements trial.Runner.
func (r Runner) Start(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Copy, error) {
	c := &trialCopy{Trials: r.Trials, configuration: configuration}
	c.ID, c.Name, c.Module = r.Trials.prefix()+raftstore.NewID(), r.Original.Name, r.Original.Code.ModuleHash()
	replay := pipeline.Trial{Rate: rate, Blob: c.ID + "/recording", Fixed: r.Fixed}
	c.definition = r.Original.TrialCopy(c.ID, r.Recording, replay)
	spec, err := c.definition.Parse()
	if err != nil {
		return nil, view.Invalid("%w", err)
	}
	c.plan = configuration.Plan(spec)
	c.Tasks, c.Together = pipeline.CountTasks(c.plan.Stages), c.plan.Settings.Slots
	c.life, c.Dismiss = context.WithCancelCause(ctx)
	err = r.Trials.Enter(&c.Trial)
	if r.Trials.Reconsider(); err == nil {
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
func (r Runner) prepare(c *trialCopy, spec *pipeline.Spec, recording string) error {
	select {
	case <-c.Seated:
	case <-c.life.Done():
		return c.life.Err()
	}
	var workers []placement.Worker
	for _, name := range slices.Sorted(maps.Keys(c.Seats)) {
		w, _ := c.leader.Fleet().Find(name)
		workers = append(workers, placement.Worker{
			Name: name, Zone: w.Zone, Rack: w.Rack, Slots: c.Seats[name].Tasks, Cores: w.Cores, Delay: w.Delay,
		})
	}
	placed, err := placement.Place(new(placement.Measurements).Problem(spec, pipeline.Plan{}, c.plan, workers))
	if err != nil {
		return err
	}
	c.plan = placed.Assign(c.plan)
	blobs, err := c.leader.Blobs()
	if err == nil {
		err = blobs.Put(c.life, recording, r.Recording.Encode())
	}
	if err != nil {
		return fmt.Errorf("cannot store the recording: %w", err)
	}
	return c.leader.PutModule(c.life, r.Original, r.Modules)
}
