package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const strandedReason = "an edit removed its write, or changed the URL or format, before the row was known to have arrived"

// holder is the driver of a sink whose sealed state holds the rows that it has yet to send.
type holder interface {
	// unsent returns them as a run of messages, and nothing for the state of another driver's sink.
	unsent(context.Context, blob.Store, connector.Resume) ([]byte, error)
}

// Stranded returns the rows that wait in the sealed state of a write which the pipeline no longer has.
// Only the state is left to tell which connector that had, so every holder is asked.
func Stranded(ctx context.Context, store blob.Store, resume connector.Resume) (rows []connector.Refusal, _ error) {
	for _, d := range drivers() {
		if d, holds := d.(holder); holds {
			run, err := d.unsent(ctx, store, resume)
			if err != nil {
				return nil, err
			}
			for message := range connector.Messages(run) {
				rows = append(rows, connector.Refusal{Row: message.Value, Reason: strandedReason})
			}
		}
	}
	return rows, nil
}
