package cluster

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// Rejects writes a pipeline's rejected records to out as JSON lines, the oldest first. A refusal comes before any of them.
func (c *Controller) Rejects(ctx context.Context, name string, out io.Writer) error {
	_, err := asLeader(ctx, c, func(ctx context.Context, l *leader) (none struct{}, err error) {
		stored, err := l.storedRejects(ctx, name)
		for i := 0; err == nil && i < len(stored.pieces); i++ {
			var lines []byte
			if lines, err = stored.read(ctx, i); err == nil {
				_, err = out.Write(lines)
			}
		}
		return none, err
	})
	return err
}

// rejectsRest is for how many times as long as it took to read a page of rejects that page is given again.
// A store is slow to list, once a pipeline has rejected something in every second of a month.
const rejectsRest = 20

// mostPieces is how far back a page goes, as a member may have nothing in any of its group's pieces.
const mostPieces = 500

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
	}
	for i := len(stored.pieces) - 1; err == nil && i >= max(len(stored.pieces)-mostPieces, 0) && !page.Full(); i-- {
		var lines []byte
		if lines, err = stored.read(ctx, i); err == nil {
			err = page.AddEarlier(lines)
		}
	}
	return page, err
}

// storedRejects is where those of a pipeline lie.
type storedRejects struct {
	blobs blob.Store
	// pieces has the names of the blobs, the oldest first. So many of them are shared with a group, and own picks its lines there.
	pieces []string
	shared int
	own    func(lines []byte) ([]byte, error)
}

func (s storedRejects) read(ctx context.Context, piece int) ([]byte, error) {
	lines, err := s.blobs.Get(ctx, s.pieces[piece], nil)
	if err == nil && piece < s.shared {
		return s.own(lines)
	}
	return lines, err
}

func (l *leader) storedRejects(ctx context.Context, name string) (stored storedRejects, err error) {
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
	stays, asMember := record.Stays, record.AsMember
	if member != nil {
		stays, asMember = member.StaysUntil(record.ID, raftstore.LastPiece), &member.Definition
	}
	stored.own = func(lines []byte) ([]byte, error) { return l.config.Archive.Rejects(*asMember, lines) }
	if stored.blobs, err = l.blobs(); err != nil {
		return stored, err
	}
	stored.pieces, err = sharedPieces(ctx, stored.blobs, stays, record.ID)
	if stored.shared = len(stored.pieces); err != nil || member != nil {
		return stored, err
	}
	own, err := stored.blobs.List(ctx, record.ID+"/"+piecePrefix)
	stored.pieces = append(stored.pieces, own...)
	return stored, err
}
