package cluster

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// outlookWait is how long a status waits for a prediction, which takes seconds for thousands of tasks.
const outlookWait = 100 * time.Millisecond

// outlook is a prediction that is made on request, one at a time.
type outlook struct {
	mutex  sync.Mutex
	outage time.Duration
	// made is closed when the prediction under way is made. It is nil if none is under way.
	made chan struct{}
}

// expectedOutage returns what the kill of one worker would cost a running pipeline, or zero if that is not known.
func (t *tender) expectedOutage(spec *pipeline.Spec, record raftstore.Pipeline) time.Duration {
	return t.outlook.refresh(func() time.Duration {
		open, most := t.roster.fleet().openTo(record), 0
		for name := range record.Crew {
			worker, _ := open.find(name)
			most = max(most, worker.free())
		}
		// A recovery shrinks the pipeline to the slots that are left.
		stages, err := fit(spec, record.Plan.Stages, record.Plan.Stages, record.Pins, open.free()-most)
		if err != nil {
			return 0
		}
		problem, err := t.problem(spec, record, stages, open)
		if err != nil {
			return 0
		}
		outage, _ := placement.WorstOutage(problem) // The stages fit without any one worker.
		return outage
	})
}

// refresh returns a new prediction if that is quick, and otherwise the last.
func (o *outlook) refresh(predict func() time.Duration) time.Duration {
	select {
	case <-o.begin(predict):
	case <-time.After(outlookWait):
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.outage
}

func (o *outlook) begin(predict func() time.Duration) <-chan struct{} {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.made == nil {
		o.made = make(chan struct{})
		go func() {
			outage := predict()
			o.mutex.Lock()
			defer o.mutex.Unlock()
			close(o.made)
			o.outage, o.made = outage, nil
		}()
	}
	return o.made
}
