package lone

import (
	"context"
	"errors"

	"github.com/tsalps/tsalps/raftstore"
)

// Open returns the store of a run, which keeps nothing if data is empty.
// Pins and the freeze of an earlier run have ended with it.
func Open(ctx context.Context, data string) (*raftstore.Store, error) {
	store, err := raftstore.Open(data)
	if err != nil {
		return nil, err
	}
	if err := endControls(ctx, store); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

func endControls(ctx context.Context, store *raftstore.Store) error {
	if _, err := store.History(ctx, ""); err != nil { // It waits for the log of an earlier run.
		return err
	}
	state := store.Export()
	for _, record := range state.Pipelines {
		if len(record.Pins) > 0 {
			record.Pins, record.PinsUntil = nil, nil
			if err := store.Put(ctx, record); err != nil {
				return err
			}
		}
	}
	if state.Freeze.Since.IsZero() {
		return nil
	}
	return store.SetFreeze(ctx, raftstore.Freeze{})
}
