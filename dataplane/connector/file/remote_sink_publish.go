package file

import (
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/store"
)

var errTakenOver = errors.New("another run has taken over, or the hidden files were removed; give each run a place of its own")

// publishSealed shows the sealed drafts. It does no harm if any attempt repeats it, in whole or in part.
func (o *outpost) publishSealed() error {
	if len(o.ledger.Sealed) == 0 && (!o.concluded || len(o.superseded) == 0) {
		return nil
	}
	err := o.Do(o.ctx, "write", o.directory+o.name, func() error {
		_, err := o.Stat(o.ctx, o.mark)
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
	for _, name := range o.superseded {
		old = append(old, o.directory+name)
	}
	if err := o.remove(o.ctx, old); err != nil {
		return err
	}
	o.superseded, o.ledger.Parts.Superseded = nil, 0
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for _, d := range o.ledger.Sealed {
		group.Go(func() error { return o.publish(d) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	o.ledger.Sealed = nil
	return nil
}

func (o *outpost) publish(d draft) error {
	target, scratch := o.pathOf(d), o.nextHiddenPath()
	if err := o.Do(o.ctx, "write", target, func() error { return o.join(target, scratch, d.Pieces) }); err != nil {
		return err
	}
	var pieces []string
	for _, piece := range d.Pieces {
		pieces = append(pieces, piece.Path)
	}
	return o.remove(o.ctx, pieces)
}

// join allows for an earlier try that worked although it failed, and for another attempt that does the same.
func (o *outpost) join(target, scratch string, pieces []store.Entry) error {
	if o.name == "" {
		if err := o.checkPublished(target, pieces); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := o.Join(o.ctx, target, scratch, pieces)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrChanged) {
		if err = o.checkPublished(target, pieces); errors.Is(err, fs.ErrNotExist) {
			return connector.Fatal(errTakenOver)
		}
	}
	return err
}

func (o *outpost) checkPublished(target string, pieces []store.Entry) error {
	file, err := o.Stat(o.ctx, target)
	if err == nil && file.Size != store.SizeOf(pieces) {
		return connector.Fatal(errors.New("something else has written it; move it away"))
	}
	return err
}
