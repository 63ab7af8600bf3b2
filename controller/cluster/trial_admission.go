package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

const (
	// mostTrials is how many may run or wait at once. Each has its recording in the leader's memory.
	mostTrials = 16
	// tunedAtOnce is how many pipelines may have trials of their own at a time.
	tunedAtOnce = 4
)

// referee shares out among trials what the pipelines leave, and takes it back. Trials are in no record and no fleet, so
// pipelines are placed as if there were none, and a new leader's roll ends those of the old one.
type referee struct {
	// wake is nudged by every commit.
	wake chan struct{}
	// ended is nudged when a trial has left blobs to sweep.
	ended chan struct{}
	// turns and room are for the pipelines that tune themselves.
	turns chan struct{}
	room  prediction[int]

	mutex sync.Mutex
	// entrants has the oldest first.
	entrants []*entrant
}

// entrant is a trial as the referee knows it. The referee's mutex guards all after dismiss.
type entrant struct {
	// id stands for that of a pipeline, on the roll and in the names of blobs.
	id string
	// name is that of the original, and module the hash of the one that it calls.
	name, module    string
	tasks, together int
	// seated is closed once it has seats, and dismiss is called when it has to give them up.
	seated  chan struct{}
	dismiss context.CancelCauseFunc

	seats map[string]seat
	// shortage is why it waits, and lacksWorkers says that more workers would end the wait.
	shortage     string
	lacksWorkers bool
	// hopeful is the last time that it had cause to expect room.
	hopeful time.Time
	// attempt is the one that may commit checkpoints, and checkpoint the last that counts.
	attempt    uint64
	checkpoint pipeline.Checkpoint
}

func newReferee() *referee {
	return &referee{wake: make(chan struct{}, 1), ended: make(chan struct{}, 1), turns: make(chan struct{}, tunedAtOnce)}
}

func (r *referee) enter(e *entrant) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.entrants) >= mostTrials {
		return view.Conflict("the cluster has %d trials already: try again when some have ended", mostTrials)
	}
	e.seated, e.hopeful = make(chan struct{}), time.Now()
	r.entrants = append(r.entrants, e)
	nudge(r.wake)
	return nil
}

func (r *referee) leave(e *entrant) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.entrants = slices.DeleteFunc(r.entrants, func(other *entrant) bool { return other == e })
	nudge(r.wake)
	nudge(r.ended)
}

// fence lets only one attempt of a trial commit from now on, and returns its last checkpoint.
func (r *referee) fence(e *entrant, attempt uint64) pipeline.Checkpoint {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	e.attempt = attempt
	return e.checkpoint
}

// commit stands in for the store's, for the checkpoints of trials.
func (r *referee) commit(_ context.Context, commitment transport.Commitment) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, e := range r.entrants {
		if commitment.Job == (transport.Job{Pipeline: e.id, Attempt: e.attempt}) {
			if commitment.Checkpoint.Number > e.checkpoint.Number {
				e.checkpoint = commitment.Checkpoint
			}
			return nil
		}
	}
	return raftstore.ErrStale
}

// present returns a copy of each entrant.
func (r *referee) present() []entrant {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	all := make([]entrant, len(r.entrants))
	for i, e := range r.entrants {
		all[i] = *e
	}
	return all
}

// refereeTrials returns at the end of the term. It does nothing while there is no trial.
func (l *leader) refereeTrials() {
	for l.term.Err() == nil {
		var tick <-chan time.Time
		if len(l.referee.present()) > 0 {
			l.referee.judge(l.vacancies(), time.Now(), l.roomPatience())
			tick = time.After(controller.Interval)
		}
		select {
		case <-l.term.Done():
		case <-l.referee.wake:
		case <-tick:
		}
	}
}

// roomPatience is how long a trial waits for room that no other trial is about to give up.
func (l *leader) roomPatience() time.Duration {
	const least, startups = 10 * time.Second, 5
	if l.config.Workers.Provisioner == nil {
		return least
	}
	return max(time.Minute, time.Duration(startups*l.keeper.Report().Startup*float64(time.Second)))
}

// judge dismisses the trials whose room is needed, the youngest first, and seats those that fit in what is left.
func (r *referee) judge(open vacancies, now time.Time, patience time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	untried := slices.Clone(open)
	for _, e := range r.entrants {
		if objection := open.objection(e.seats); objection != "" {
			e.dismiss(fmt.Errorf("%w: %s", trial.ErrYielded, objection))
		} else {
			open.take(e.seats)
		}
	}
	for _, e := range r.entrants {
		if e.seats != nil {
			continue
		}
		if e.seats = open.offer(e.tasks, e.together); e.seats != nil {
			open.take(e.seats)
			close(e.seated)
			continue
		}
		if e.shortage, e.lacksWorkers = open.shortage(e.tasks, e.together); untried.offer(e.tasks, e.together) != nil {
			e.hopeful = now
		} else if now.Sub(e.hopeful) > patience {
			e.dismiss(view.Conflict("there is no spare room for the trial: %s", e.shortage))
		}
	}
}
