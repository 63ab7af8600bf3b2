package dataplane

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

const (
	// briefTrouble is not worth telling of: brokers take that long to hand a partition over.
	briefTrouble = 500 * time.Millisecond
	// stopPatience is how long a job that is to stop, or to change its plan, waits for a sink's trouble to pass.
	stopPatience = 2 * time.Second
)

// Troubles lists the faults that the sources and sinks are waiting out.
func (j *Job) Troubles() []pipeline.Trouble {
	var troubles []pipeline.Trouble
	add := func(step string, end any) {
		if trouble := connector.TroubleOf(end); trouble.Cause != nil && time.Since(trouble.Since) > briefTrouble {
			troubles = append(troubles, pipeline.Trouble{Step: step, Cause: trouble.Cause.Error(), Since: trouble.Since})
		}
	}
	for _, source := range j.sources {
		add(source.stage.Name, source.input)
	}
	for _, sink := range j.sinks {
		add(sink.step, sink.output)
	}
	return troubles
}

// awaitStuck returns the first sink to be in trouble for stopPatience from now on, or nil once done holds or the job has ended.
func (j *Job) awaitStuck(done func() bool) (_ *sink, cause error) {
	asked := time.Now()
	for j.threads.Sleep(j.running, connector.Heartbeat) == nil && !done() {
		for _, sink := range j.sinks {
			trouble := connector.TroubleOf(sink.output)
			if trouble.Cause != nil && min(time.Since(asked), time.Since(trouble.Since)) >= stopPatience {
				return sink, trouble.Cause
			}
		}
	}
	return nil, nil
}

// abandonIfStuck ends a stopping job whose sink does not get over its trouble. With
// checkpoints that loses nothing, since the next attempt goes on from the last one.
func (j *Job) abandonIfStuck() {
	switch stuck, cause := j.awaitStuck(func() bool { return false }); {
	case stuck == nil:
	case j.store == nil:
		j.end(stuck.named(fmt.Errorf("stopped before all rows were delivered: %w", cause)))
	default:
		for _, each := range j.sinks {
			each.abandoned.Store(true)
		}
		j.end(concluded{})
	}
}

// restartIfStuck ends a job in a cluster whose sink lets no barrier pass that a plan needs. The next attempt starts on that plan.
func (j *Job) restartIfStuck(epoch uint64) {
	if stuck, cause := j.awaitStuck(func() bool { return j.settled.Load() >= epoch }); stuck != nil {
		cause = fmt.Errorf("step %s cannot write, so the new plan needs a restart: %w", stuck.step, cause)
		j.end(&transport.Interruption{Cause: cause})
	}
}
