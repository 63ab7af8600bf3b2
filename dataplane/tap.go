package dataplane

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/dataplane/tap"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/transport"
)

func (t *task) tapped(at *pipeline.Step, next step.Consumer) step.Consumer {
	own := t.part.taps[at]
	return func(batch *record.Batch) {
		own.Offer(batch, t.arena)
		next(batch)
	}
}

// tapping asks a worker, which is one of so many that run the step, for its catch.
type tapping struct {
	Site    tap.Site
	Workers int
}

// tapAt returns a tap, with the fields of its step and which of them the rows carry.
func (p *part) tapAt(site tap.Site) (*tap.Tap, record.Schema, []bool, error) {
	if site.Member != 0 {
		return p.group.tapOf(site)
	}
	at := p.spec.Steps[site.Step]
	fields, carried := p.needs.Carried(at)
	return p.taps[at], fields, carried, nil
}

// drainTap opens a step's tap or keeps it open, and empties it.
func (p *part) drainTap(_ context.Context, asked tapping) (tap.Catch, error) {
	own, fields, carried, err := p.tapAt(asked.Site)
	if err != nil {
		return tap.Catch{}, err
	}
	return own.Drain(fields, carried, asked.Workers), nil
}

// Sample returns the records that a step's taps have taken since the Sample whose Next is after. For any
// other after it returns all that are at hand. It waits a second for some, and keeps the taps open for a few more.
func (j *Job) Sample(ctx context.Context, step, after string) (pipeline.Sample, error) {
	place := slices.IndexFunc(j.spec.Steps, func(s *pipeline.Step) bool { return s.Name == step })
	if place < 0 {
		return pipeline.Sample{}, fmt.Errorf("there is no step %q", step)
	}
	sample, err := j.sample(ctx, tap.Site{Step: place}, after)
	sample.Fields = tap.Fields(j.needs.Carried(j.spec.Steps[place]))
	return sample, err
}

func (j *Job) sample(ctx context.Context, site tap.Site, after string) (pipeline.Sample, error) {
	return j.samples.Read(ctx, site, after, func() ([]tap.Catch, error) {
		workers := j.workersOf(site)
		return tapOrder().toAll(ctx, j.part, workers, tapping{site, len(workers)})
	})
}

// workersOf returns those that have a task that may run a step.
func (j *Job) workersOf(site tap.Site) map[string]transport.Worker {
	j.observing.Lock()
	defer j.observing.Unlock()
	if site.Member != 0 {
		return j.roster.Workers
	}
	workers, stage := map[string]transport.Worker{}, j.stageOf[j.spec.Steps[site.Step].Stage]
	if stage.cast != nil {
		stage = stage.cast.inlet // Its rows are made where the answers meet.
	}
	for _, seat := range j.roster.Stages[stage.index].Seats {
		workers[seat.Worker] = j.roster.Workers[seat.Worker]
	}
	return workers
}
