package cluster

import (
	"time"

	"github.com/tsalps/tsalps/raftstore"
)

const (
	// Of the small pipelines of a crowded cluster, mostTurns have a turn at once, and mostStarts are starting.
	mostTurns, mostStarts = 8, 32
	// startPatience is how long one that is slow to start keeps another from starting.
	startPatience = 10 * time.Second
)

// queues keep thousands of small pipelines from acting all at once, as they would after an apply, an election or the loss
// of a worker. That would hold up the heartbeats, the users' requests and the pipelines that have work to do.
type queues struct{ turns, starts chan struct{} }

func newQueues() queues {
	return queues{turns: make(chan struct{}, mostTurns), starts: make(chan struct{}, mostStarts)}
}

// queuedTurn is turn, once the pipeline's time has come.
func (t *tender) queuedTurn(record raftstore.Pipeline) error {
	queued := !record.Group && !record.OnFlink() && small(&record) && t.pipelines() > fewPipelines
	defer func() {
		if now, _ := t.store.Pipeline(t.name); !now.Live() || steady(now) || time.Since(t.admitted) > startPatience {
			t.leaveQueue()
		}
	}()
	if !queued {
		return t.turn(record)
	}
	if t.admitted.IsZero() && t.aboutToStart(&record) {
		if !t.wait(t.queues.starts, t.wake) {
			nudge(t.wake) // The pipeline may have changed.
			return nil
		}
		t.admitted = time.Now()
	}
	if !t.wait(t.queues.turns, nil) {
		return nil
	}
	defer func() { <-t.queues.turns }()
	if latest, _ := t.store.Pipeline(t.name); latest.ID == t.id {
		return t.turn(latest)
	}
	return nil
}

// aboutToStart reports whether the next attempt of a pipeline is due.
func (t *tender) aboutToStart(record *raftstore.Pipeline) bool {
	if record.Live() {
		return record.Retiring || t.roster.fleet().missing(record.Crew) != ""
	}
	return record.Phase == raftstore.Pending || record.Phase == raftstore.Recovering
}

// wait takes a place in a queue, unless it is woken or the term ends first.
func (t *tender) wait(queue chan<- struct{}, wake <-chan struct{}) bool {
	select {
	case queue <- struct{}{}:
		return true
	case <-wake:
	case <-t.term.Done():
	}
	return false
}

func (t *tender) leaveQueue() {
	if !t.admitted.IsZero() {
		t.admitted = time.Time{}
		<-t.queues.starts
	}
}
