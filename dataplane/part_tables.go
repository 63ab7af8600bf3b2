package dataplane

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/dataplane/lookup"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

func newTables(spec *pipeline.Spec) (tables []*lookup.Table) {
	for _, step := range spec.Steps {
		if operation, ok := step.Operation.(*pipeline.Lookup); ok {
			tables = append(tables, lookup.New(step, operation))
		}
	}
	return tables
}

// tableOf returns how a task gets the current table of a lookup.
func (p *part) tableOf(at *pipeline.Step) func() *step.Table {
	return p.tables[slices.IndexFunc(p.tables, func(t *lookup.Table) bool { return t.Step == at })].Current
}

// loadTables reads the tables that this worker's tasks in a roster need, before anything is sent to those.
func (p *part) loadTables(ctx context.Context, next *roster.Roster) error {
	for _, table := range p.tables {
		seats := next.Stages[p.stageOf[table.Step.Stage].index].Everyone()
		if table.Loaded() || !slices.ContainsFunc(seats, func(s roster.Seat) bool { return s.Worker == p.worker }) {
			continue
		}
		// A pipeline that has been running must not fail because its table is being rewritten just now.
		if err := table.Load(ctx, p.id.Attempt > 1 || p.worker != next.Lead); err != nil {
			return fmt.Errorf("step %s: %w", table.Step.Name, err)
		}
		go table.KeepFresh(p.running)
	}
	return nil
}

// staleTables lists the refreshes that are failing on this worker.
func (p *part) staleTables() []pipeline.Trouble {
	var troubles []pipeline.Trouble
	for _, table := range p.tables {
		if trouble := table.Trouble(); trouble.Cause != nil {
			troubles = append(troubles, pipeline.Trouble{Step: table.Step.Name, Cause: trouble.Cause.Error(), Since: trouble.Since})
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
	for _, table := range p.tables {
		for _, warning := range table.Warnings() {
			warnings = append(warnings, fmt.Sprintf("step %s: %s", table.Step.Name, warning))
		}
	}
	return warnings
}
