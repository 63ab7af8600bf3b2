package cluster

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

const (
	// predictionWait is how long a request waits for a prediction, which takes seconds for thousands of tasks.
	predictionWait = 20 * time.Millisecond
	// A prediction stands for predictionRest times as long as it took, so that asking all the time costs 1% of a core.
	predictionRest = 100
)

// prediction is a prediction that is made on request, one at a time.
type prediction[T any] struct {
	mutex sync.Mutex
	last  T
	// made is closed when the latest prediction is made. None is begun before due, which is zero while one is under way.
	made chan struct{}
	due  time.Time
}

// refresh returns a new prediction if one is due and quick, and otherwise the last.
func (o *prediction[T]) refresh(predict func() T) T {
	select {
	case <-o.begin(predict):
	case <-time.After(predictionWait):
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.last
}

func (o *prediction[T]) begin(predict func() T) <-chan struct{} {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if began := time.Now(); o.made == nil || !o.due.IsZero() && began.After(o.due) {
		o.made, o.due = make(chan struct{}), time.Time{}
		go func() {
			predicted := predict()
			o.mutex.Lock()
			defer o.mutex.Unlock()
			o.last, o.due = predicted, began.Add(predictionRest*time.Since(began))
			close(o.made)
		}()
	}
	return o.made
}

// expectedOutage returns what the kill of one worker would cost a running pipeline, or zero if that is not known.
func (r *reconciler) expectedOutage(spec *pipeline.Spec, record raftstore.Pipeline) time.Duration {
	return r.prediction.refresh(func() time.Duration {
		open, most := r.roster.fleet().OpenTo(record), 0
		for name := range record.Crew {
			worker, _ := open.Find(name)
			most = max(most, worker.Free())
		}
		problem, err := r.recoveryProblem(spec, record, open, most)
		if err != nil {
			return 0
		}
		outage, _ := placement.WorstOutage(problem) // The stages fit without any one worker.
		return outage
	})
}

// recoveryProblem is that of placing a pipeline once so many of the open slots are lost, shrunk as a recovery would shrink it.
func (r *reconciler) recoveryProblem(
	spec *pipeline.Spec, record raftstore.Pipeline, open fleet.Fleet, lost int,
) (placement.Problem, error) {
	stages, err := transition.Fit(spec, record.Plan.Stages, record.Plan.Stages, record.Pins, open.Free()-lost)
	if err != nil {
		return placement.Problem{}, err
	}
	return r.problem(spec, record, stages, open)
}
