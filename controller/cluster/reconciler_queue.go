package cluster

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// Of the small pipelines of a crowded cluster, mostStarts are starting.
	// Of those, and of the others, mostTurns have a turn at once.
	mostTurns, mostStarts = 8, 32
	// startPatience is how long one that is slow to start keeps another from starting.
	startPatience = 10 * time.Second
)

// queues keep thousands of small pipelines from acting all at once, as they would after an apply, an election or the loss
// of a worker. That would hold up the heartbeats, the users' requests and the pipelines that have work to do.
type queues struct {
	turns, starts chan struct{}
	// startTurns are for those that are starting. Behind all that already run, each start would take longer than the last.
	startTurns chan struct{}
}

func newQueues() queues {
	return queues{
		turns: make(chan struct{}, mostTurns), starts: make(chan struct{}, mostStarts), startTurns: make(chan struct{}, mostTurns),
	}
}

// queuedTurn is turn, once the pipeline's time has come.
func (r *reconciler) queuedTurn(record raftstore.Pipeline) error {
	queued := !record.Group && !record.OnFlink() && record.Small() && r.pipelines() > fewPipelines
	defer func() {
		if now, _ := r.store.Pipeline(r.name); !now.Live() || now.Steady() || time.Since(r.admitted) > startPatience {
			r.leaveQueue()
		}
	}()
	if !queued {
		return r.turn(record)
	}
	if r.admitted.IsZero() && r.aboutToStart(&record) {
		if !r.wait(r.queues.starts, r.wake) {
			threads.Wake(r.wake) // The pipeline may have changed.
			return nil
		}
		r.admitted = time.Now()
	}
	turns := r.queues.turns
	if !r.admitted.IsZero() {
		turns = r.queues.startTurns
	}
	if !r.wait(turns, nil) {
		return nil
	}
	defer func() { <-turns }()
	if latest, _ := r.store.Pipeline(r.name); latest.ID == r.id {
		return r.turn(latest)
	}
	return nil
}

// aboutToStart reports whether the next attempt of a pipeline is due.
func (r *reconciler) aboutToStart(record *raftstore.Pipeline) bool {
	if record.Live() {
		return record.Retiring || r.roster.fleet().Missing(record.Crew) != ""
	}
	return record.Phase == raftstore.Pending || record.Phase == raftstore.Recovering
}

// wait takes a place in a queue, unless it is woken or the term ends first.
func (r *reconciler) wait(queue chan<- struct{}, wake <-chan struct{}) bool {
	select {
	case queue <- struct{}{}:
		return true
	case <-wake:
	case <-r.term.Done():
	}
	return false
}

func (r *reconciler) leaveQueue() {
	if !r.admitted.IsZero() {
		r.admitted = time.Time{}
		<-r.queues.starts
	}
}
