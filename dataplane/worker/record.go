package worker

import (
	"context"

	"github.com/tsalps/tsalps/transport"
)

func (w *Worker) record(ctx context.Context, id transport.Job) ([]byte, error) {
	job, err := w.running(id)
	if err != nil {
		return nil, err
	}
	recording, err := job.Record(ctx)
	if err != nil {
		return nil, err
	}
	return recording.Encode(), nil
}
