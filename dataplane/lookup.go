package dataplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// settleTime is how long a table that has changed must then stay the same, or its refresh interval if that is shorter.
const settleTime = time.Second

// reference is a worker's one copy of a lookup's table.
type reference struct {
	step   *pipeline.Step
	lookup *pipeline.Lookup
	// current is nil until the worker has a task that needs it.
	current atomic.Pointer[edition]
	health  connector.Health
}

func newReferences(spec *pipeline.Spec) []*reference {
	var references []*reference
	for _, step := range spec.Steps {
		if lookup, ok := step.Operation.(*pipeline.Lookup); ok {
			references = append(references, &reference{step: step, lookup: lookup})
		}
	}
	return references
}

// tableOf returns how a task gets the current table of a lookup.
func (p *part) tableOf(lookup *pipeline.Step) func() *step.Table {
	r := p.references[slices.IndexFunc(p.references, func(r *reference) bool { return r.step == lookup })]
	return func() *step.Table { return r.current.Load().table }
}

// loadReferences reads the tables that this worker's tasks in a roster need, before anything is sent to those.
func (p *part) loadReferences(ctx context.Context, next *roster) error {
	for _, r := range p.references {
		seats := next.Stages[p.stageOf[r.step.Stage].index].everyone()
		if r.current.Load() != nil || !slices.ContainsFunc(seats, func(s seat) bool { return s.Worker == p.worker }) {
			continue
		}
		// A pipeline that has been running must not fail because its table is being rewritten just now.
		if err := r.load(ctx, p.id.Attempt > 1 || p.worker != next.Lead); err != nil {
			return fmt.Errorf("step %s: %w", r.step.Name, err)
		}
		if r.lookup.Refresh > 0 {
			go r.keepFresh(p.running)
		}
	}
	return nil
}

func (r *reference) load(ctx context.Context, patient bool) error {
	for began := time.Now(); ; {
		first, err := readEdition(ctx, r.lookup)
		// A file that is rewritten in place is empty for a moment.
		if err == nil && (first.table.Len() > 0 || !patient || time.Since(began) > settleTime) {
			r.current.Store(first)
			return nil
		}
		if !patient || time.Since(began) > tablePatience {
			return err
		}
		if err := sleep.For(ctx, settleTime); err != nil {
			return err
		}
	}
}

func (r *reference) keepFresh(ctx context.Context) {
	for sleep.For(ctx, r.lookup.Refresh) == nil {
		err := r.refresh(ctx)
		if err != nil {
			err = fmt.Errorf("the table is not refreshed, and stays as it was: %w", err)
		}
		r.health.Note(err)
	}
}

// refresh takes a table only if two readings agree, since a file that is half written may well end with a whole row.
func (r *reference) refresh(ctx context.Context) error {
	current := r.current.Load()
	seen, err := scanTable(ctx, r.lookup.Table, func(*connector.Chunk) error { return nil })
	if err != nil || seen == current.digest {
		return err
	}
	if err := sleep.For(ctx, min(settleTime, r.lookup.Refresh)); err != nil {
		return err
	}
	switch next, err := readEdition(ctx, r.lookup); {
	case err != nil:
		return err
	case next.digest != seen:
		return fmt.Errorf("%s is still being written; write it under another name, and then rename it", r.lookup.Table.URL)
	case next.table.Len() == 0 && current.table.Len() > 0:
		return errors.New(r.lookup.Table.URL + " has no rows")
	default:
		r.current.Store(next)
		return nil
	}
}

// staleTables lists the refreshes that are failing on this worker.
func (p *part) staleTables() []pipeline.Trouble {
	var troubles []pipeline.Trouble
	for _, r := range p.references {
		if trouble := r.health.Trouble(); trouble.Cause != nil {
			troubles = append(troubles, pipeline.Trouble{Step: r.step.Name, Cause: trouble.Cause.Error(), Since: trouble.Since})
		}
	}
	return troubles
}

// withStaleTables adds what other workers report to troubles, with each step once.
func withStaleTables(troubles []pipeline.Trouble, workers []*measures) []pipeline.Trouble {
	for _, worker := range workers {
		for _, stale := range worker.StaleTables {
			if !slices.ContainsFunc(troubles, func(t pipeline.Trouble) bool { return t.Step == stale.Step }) {
				troubles = append(troubles, stale)
			}
		}
	}
	return troubles
}

// tableWarnings describes the tables that are probably not what the user meant.
func (p *part) tableWarnings() []string {
	var warnings []string
	for _, r := range p.references {
		if current := r.current.Load(); current != nil {
			for _, warning := range current.warnings {
				warnings = append(warnings, fmt.Sprintf("step %s: %s", r.step.Name, warning))
			}
		}
	}
	return warnings
}
