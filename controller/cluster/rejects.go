package cluster

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/rejects"
	"github.com/tsalps/tsalps/controller/view"
)

// Rejects writes a pipeline's rejected records to out as JSON lines, the oldest first. A refusal comes before any of them.
func (c *Controller) Rejects(ctx context.Context, name string, out io.Writer) error {
	_, err := asLeader(ctx, c, func(ctx context.Context, l *leader) (none struct{}, err error) {
		stored, err := l.storedRejects(ctx, name)
		if err == nil {
			err = stored.CopyTo(ctx, out)
		}
		return none, err
	})
	return err
}

// rejectsRest is for how many times as long as it took to read a page of rejects that page is given again.
// A store is slow to list, once a pipeline has rejected something in every second of a month.
const rejectsRest = 20

// lastRejects is a page that was read lately, of a pipeline or of one member of a group.
type lastRejects struct {
	sync.Mutex
	name string
	page view.Rejects
	due  time.Time
}

// RecentRejects returns the last of a pipeline's rejected records that a checkpoint has committed.
func (c *Controller) RecentRejects(ctx context.Context, name string) (view.Rejects, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Rejects, error) {
		job, _ := l.directory.JobOf(name)
		record, err := l.find(job)
		if err != nil {
			return view.Rejects{}, err
		}
		last := &l.reconcilerOf(record).rejects
		last.Lock()
		defer last.Unlock()
		if began := time.Now(); began.After(last.due) || name != last.name {
			last.name, last.due = name, time.Time{}
			if last.page, err = l.readLastRejects(ctx, name); err == nil {
				last.due = began.Add(rejectsRest * time.Since(began))
			}
		}
		return last.page, err
	})
}

func (l *leader) readLastRejects(ctx context.Context, name string) (view.Rejects, error) {
	page := view.Rejects{Recent: []view.Reject{}}
	stored, err := l.storedRejects(ctx, name)
	if errors.Is(err, view.ErrConflict) {
		page.Note, err = err.Error(), nil
	} else if err == nil {
		err = stored.FillPage(ctx, &page)
	}
	return page, err
}

func (l *leader) storedRejects(ctx context.Context, name string) (stored rejects.Stored, err error) {
	job, member := l.directory.JobOf(name)
	record, err := l.find(job)
	if err != nil {
		return stored, err
	}
	switch spec, err := l.specOf(record); {
	case err != nil: // One that no longer parses may still have some.
	case spec.Flink != nil:
		return stored, view.RejectsOnFlink(name)
	case spec.Rejection.ByMember:
		return stored, view.Conflict("%q sends its rejects to a file of its own, and those that many share to %q: read them there",
			name, spec.Rejection.URL())
	case spec.Rejection.URL() != "":
		return stored, view.Conflict("the file of %q sends its rejects to %q: read them there", name, spec.Rejection.URL())
	}
	blobs, err := l.blobs()
	if err != nil {
		return stored, err
	}
	return rejects.Find(ctx, blobs, &record, member, l.config.Archive.Rejects)
}
