package worker

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// mergeWithin bounds one try to merge two groups, during which the older may be held back.
const mergeWithin = time.Minute

// readTable returns the changes to a group's members after a revision, or with 0 all of them. It waits out an election.
func (w *Worker) readTable(ctx context.Context, job transport.Job, after uint64) (transport.Table, error) {
	var pages []transport.Table
	for more := true; more; {
		page, err := ask(ctx, w.servers, transport.ReadTable, transport.TableCursor{Job: job, After: after})
		switch {
		case err != nil:
			if err := sleep.For(ctx, registerPause); err != nil {
				return transport.Table{}, err
			}
		case page.Stale:
			return transport.Table{}, dataplane.ErrSuperseded
		default:
			pages, after, more = append(pages, page.Table), page.Revision, page.More
		}
	}
	return transport.JoinTables(pages), nil
}

// followTable puts the changes to a group's members in force, whenever it is told that there are some.
func (w *Worker) followTable(ctx context.Context, led *ledJob, job *dataplane.Job) {
	for {
		select {
		case <-ctx.Done():
			return
		case done := <-led.refresh:
			// A table that is refused is that of a later attempt, for which the leader has this one make way.
			if table, err := w.readTable(ctx, led.id, led.table.Load()); err == nil && table.Revision > led.table.Load() {
				// An amendment that fails ends the job, and one that comes too late is left for the next attempt.
				if job.Amend(ctx, table) == nil && !job.Finished() {
					led.table.Store(table.Revision)
				}
			}
			close(done)
		}
	}
}

func (w *Worker) refresh(ctx context.Context, id transport.Job) (revision uint64, err error) {
	led := w.leading(id)
	if led == nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, observeWithin)
	defer cancel()
	done := make(chan struct{})
	select {
	case led.refresh <- done:
		select {
		case <-done:
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return led.table.Load(), nil
}

func (w *Worker) merge(_ context.Context, merger transport.Merger) (transport.Empty, error) {
	older, err := w.running(merger.Older)
	if err != nil {
		return transport.Empty{}, err
	}
	younger, err := w.running(merger.Younger)
	if led := w.leading(merger.Younger); err == nil && led != nil && !led.merging.Swap(true) {
		go func() {
			defer led.merging.Store(false)
			ctx, cancel := context.WithTimeout(w.open, mergeWithin)
			defer cancel()
			if err := older.Absorb(ctx, younger); err != nil {
				w.log.Info("two groups are not merged yet", "cause", err)
			}
		}()
	}
	return transport.Empty{}, err
}
