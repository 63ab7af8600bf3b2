package store

import (
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/dataplane/connector"
)

var errTakenOver = errors.New("another run has taken over, or the hidden files were removed; give each run a place of its own")

// publishSealed shows the sealed drafts. It does no harm if any attempt repeats it, in whole or in part.
func (w *workspace) publishSealed() error {
	if len(w.ledger.Sealed) == 0 && (!w.concluded || len(w.superseded) == 0) {
		return nil
	}
	err := w.Do(w.ctx, "write", w.directory+w.name, func() error {
		_, err := w.Stat(w.ctx, w.mark)
		if errors.Is(err, fs.ErrNotExist) {
			return connector.Fatal(errTakenOver)
		}
		return err
	})
	if err != nil {
		return err
	}
	// The old parts go first, so that a reader never sees two runs mixed.
	var old []string
	for _, name := range w.superseded {
		old = append(old, w.directory+name)
	}
	if err := w.remove(w.ctx, old); err != nil {
		return err
	}
	w.superseded, w.ledger.Parts.Superseded = nil, 0
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for _, d := range w.ledger.Sealed {
		group.Go(func() error { return w.publish(d) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	w.ledger.Sealed = nil
	return nil
}

func (w *workspace) publish(d draft) error {
	target, scratch := w.pathOf(d), w.nextHiddenPath()
	if err := w.Do(w.ctx, "write", target, func() error { return w.join(target, scratch, d.Pieces) }); err != nil {
		return err
	}
	var pieces []string
	for _, piece := range d.Pieces {
		pieces = append(pieces, piece.Path)
	}
	return w.remove(w.ctx, pieces)
}

// join allows for an earlier try that worked although it failed, and for another attempt that does the same.
func (w *workspace) join(target, scratch string, pieces []Entry) error {
	if w.name == "" {
		if err := w.checkPublished(target, pieces); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := w.Join(w.ctx, target, scratch, pieces)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrChanged) {
		if err = w.checkPublished(target, pieces); errors.Is(err, fs.ErrNotExist) {
			return connector.Fatal(errTakenOver)
		}
	}
	return err
}

func (w *workspace) checkPublished(target string, pieces []Entry) error {
	file, err := w.Stat(w.ctx, target)
	if err == nil && file.Size != SizeOf(pieces) {
		return connector.Fatal(errors.New("something else has written it; move it away"))
	}
	return err
}
