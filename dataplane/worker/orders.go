package worker

import (
	"context"
	"fmt"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// leading returns nil for a job that this worker does not lead.
func (w *Worker) leading(id transport.Job) *ledJob {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.roll.Leading(id)
}

func (w *Worker) running(id transport.Job) (*dataplane.Job, error) {
	if led := w.leading(id); led != nil {
		if job := led.running.Load(); job != nil {
			return job, nil
		}
	}
	return nil, fmt.Errorf("attempt %d is not running on worker %s", id.Attempt, w.self.Name)
}

func (w *Worker) apply(ctx context.Context, replan transport.Replan) (transport.Empty, error) {
	job, err := w.running(replan.Job)
	if err == nil {
		err = job.ApplyAcross(ctx, replan.Plan, replan.Addresses)
	}
	return transport.Empty{}, err
}

func (w *Worker) sample(ctx context.Context, asked transport.Sampling) (pipeline.Sample, error) {
	job, err := w.running(asked.Job)
	if err != nil {
		return pipeline.Sample{}, err
	}
	return job.Sample(ctx, asked.Step, asked.After)
}

func (w *Worker) suspend(_ context.Context, order transport.Suspension) (transport.Empty, error) {
	if job := w.leading(order.Job()); job != nil {
		job.edit.Store(order.Edit)
		job.suspend()
	}
	return transport.Empty{}, nil
}

func (w *Worker) interrupt(_ context.Context, id transport.Job) (transport.Empty, error) {
	if job := w.leading(id); job != nil {
		job.abandon()
	}
	return transport.Empty{}, nil
}

func (w *Worker) observe(ctx context.Context, id transport.Job) (transport.Report, error) {
	led := w.leading(id)
	if led == nil {
		return transport.Report{State: transport.Unknown}, nil
	}
	job := led.running.Load()
	led.stirred.Store(false)
	if led.Ended() {
		return led.outcome, nil
	} else if job == nil {
		return transport.Report{State: transport.Starting}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, observeWithin)
	defer cancel()
	observation, err := job.Observe(ctx)
	if err != nil {
		// A worker that does not answer is about to end the job, which is the better report.
		select {
		case <-led.done:
			return led.outcome, nil
		case <-ctx.Done():
			return transport.Report{}, err
		}
	}
	led.silent.Store(observation.Silent())
	report := transport.Report{
		State: transport.Running, Observation: observation, Warnings: led.warnings.of(job), Table: led.table.Load(),
	}
	if problem := job.Problem(); problem != nil {
		report.Problem = problem.Error()
	}
	return report, nil
}

func (w *Worker) figures(_ context.Context, asked transport.Inquiry) ([]pipeline.MemberFigures, error) {
	job, err := w.running(asked.Job)
	if err != nil {
		return nil, err
	}
	return job.Members(asked.Members), nil
}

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
