// Package admission shares out among trials what the pipelines leave of the workers, and takes it back.
// Trials are in no record, so pipelines are placed as if there were none, and a new leader's roll ends those of the old one.
package admission

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// mostTrials is how many may run or wait at once. Each has its recording in the leader's memory.
const mostTrials = 16

// Queue has the trials that run or wait. Its zero value is ready, and it is safe for concurrent use.
type Queue struct {
	mutex sync.Mutex
	// trials has the oldest first.
	trials []*Trial
}

// Trial is one in a Queue, whose mutex guards all after Seated.
type Trial struct {
	// ID stands for that of a pipeline, on the roll and in the names of blobs.
	ID string
	// Name is that of the original, and Module the hash of the one that it calls.
	Name, Module string
	// Together bounds its Tasks on one worker, unless it is 0.
	Tasks, Together int
	// Dismiss is called when it has to give up its seats, or its wait.
	Dismiss context.CancelCauseFunc
	// Seated is made by Enter, and closed once it has Seats. Those are by worker, and then stay as they are.
	Seated chan struct{}

	Seats map[string]Seat
	// shortage is why it waits, and lacksWorkers says that more workers would end the wait.
	shortage     string
	lacksWorkers bool
	// hopeful is the last time that it had cause to expect room.
	hopeful time.Time
	// attempt is the one that may commit checkpoints, and checkpoint the last that counts.
	attempt    uint64
	checkpoint pipeline.Checkpoint
}

// Enter has a trial wait for seats, unless there are too many.
func (q *Queue) Enter(t *Trial) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.trials) >= mostTrials {
		return view.Conflict("the cluster has %d trials already: try again when some have ended", mostTrials)
	}
	t.Seated, t.hopeful = make(chan struct{}), time.Now()
	q.trials = append(q.trials, t)
	return nil
}

// Leave gives up a trial's seats, or its wait for them.
func (q *Queue) Leave(t *Trial) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.trials = slices.DeleteFunc(q.trials, func(other *Trial) bool { return other == t })
}

// Fence lets only one attempt of a trial commit from now on, and returns its last checkpoint.
func (q *Queue) Fence(t *Trial, attempt uint64) pipeline.Checkpoint {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	t.attempt = attempt
	return t.checkpoint
}

// Commit stands in for the store's, for the checkpoints of trials.
func (q *Queue) Commit(_ context.Context, commitment transport.Commitment) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, t := range q.trials {
		if commitment.Job == (transport.Job{Pipeline: t.ID, Attempt: t.attempt}) {
			if commitment.Checkpoint.Number > t.checkpoint.Number {
				t.checkpoint = commitment.Checkpoint
			}
			return nil
		}
	}
	return raftstore.ErrStale
}

// Present returns a copy of each trial.
func (q *Queue) Present() []Trial {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	all := make([]Trial, len(q.trials))
	for i, t := range q.trials {
		all[i] = *t
	}
	return all
}

// Judge dismisses the trials whose room is needed, the youngest first, and seats those that fit in what is left.
func (q *Queue) Judge(open Workers, now time.Time, patience time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	untried := slices.Clone(open)
	for _, t := range q.trials {
		if objection := open.objection(t.Seats); objection != "" {
			t.Dismiss(fmt.Errorf("%w: %s", trial.ErrYielded, objection))
		} else {
			open.take(t.Seats)
		}
	}
	for _, t := range q.trials {
		if t.Seats != nil {
			continue
		}
		if t.Seats = open.offer(t.Tasks, t.Together); t.Seats != nil {
			open.take(t.Seats)
			close(t.Seated)
			continue
		}
		if t.shortage, t.lacksWorkers = open.shortage(t.Tasks, t.Together); untried.offer(t.Tasks, t.Together) != nil {
			t.hopeful = now
		} else if now.Sub(t.hopeful) > patience {
			t.Dismiss(view.Conflict("there is no spare room for the trial: %s", t.shortage))
		}
	}
}
