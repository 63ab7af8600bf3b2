package worker

import (
	"context"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

func (w *Worker) figures(_ context.Context, asked transport.Inquiry) ([]pipeline.MemberFigures, error) {
	job, err := w.running(asked.Job)
	if err != nil {
		return nil, err
	}
	return job.Members(asked.Members), nil
}
