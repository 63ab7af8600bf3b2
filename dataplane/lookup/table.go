// Package lookup keeps a worker's copy of the table of a lookup step, and refreshes it while tasks read it.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// settleTime is how long a table that has changed must then stay the same, or its refresh interval if that is shorter.
const settleTime = time.Second

// Table is a worker's one copy of a lookup's table.
type Table struct {
	Step   *pipeline.Step
	lookup *pipeline.Lookup
	// current is nil until the worker has a task that needs it.
	current atomic.Pointer[edition]
	health  connector.Health
}

// Load reads the table for the first time. If patient, it waits out one that is being rewritten.
func (t *Table) Load(ctx context.Context, patient bool) error {
	for began := time.Now(); ; {
		first, err := readEdition(ctx, t.lookup)
		// A file that is rewritten in place is empty for a moment.
		if err == nil && (first.table.Len() > 0 || !patient || time.Since(began) > settleTime) {
			t.current.Store(first)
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

// KeepFresh refreshes the table as often as its step asks, if it does, until ctx ends.
func (t *Table) KeepFresh(ctx context.Context) {
	for t.lookup.Refresh > 0 && sleep.For(ctx, t.lookup.Refresh) == nil {
		err := t.refresh(ctx)
		if err != nil {
			err = fmt.Errorf("the table is not refreshed, and stays as it was: %w", err)
		}
		t.health.Note(err)
	}
}

// refresh takes a table only if two readings agree, since a file that is half written may well end with a whole row.
func (t *Table) refresh(ctx context.Context) error {
	current := t.current.Load()
	seen, err := scanTable(ctx, t.lookup.Table, func(*connector.Chunk) error { return nil })
	if err != nil || seen == current.digest {
		return err
	}
	if err := sleep.For(ctx, min(settleTime, t.lookup.Refresh)); err != nil {
		return err
	}
	switch next, err := readEdition(ctx, t.lookup); {
	case err != nil:
		return err
	case next.digest != seen:
		return fmt.Errorf("%s is still being written; write it under another name, and then rename it", t.lookup.Table.URL)
	case next.table.Len() == 0 && current.table.Len() > 0:
		return errors.New(t.lookup.Table.URL + " has no rows")
	default:
		t.current.Store(next)
		return nil
	}
}

// New returns the table of a step, which is yet to be loaded.
func New(of *pipeline.Step, lookup *pipeline.Lookup) *Table { return &Table{Step: of, lookup: lookup} }

// Loaded reports whether Load has succeeded.
func (t *Table) Loaded() bool { return t.current.Load() != nil }

// Current returns the rows as they were last read. They never change.
func (t *Table) Current() *step.Table { return t.current.Load().table }

// Trouble says why refreshes are failing, if they are.
func (t *Table) Trouble() connector.Trouble { return t.health.Trouble() }

// Warnings says how the table is probably not what the user meant.
func (t *Table) Warnings() []string {
	if current := t.current.Load(); current != nil {
		return current.warnings
	}
	return nil
}
