// Package spare runs trials on the room that a cluster's pipelines leave. Package admission shares that out.
package spare

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/admission"
	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
	"github.com/tsalps/tsalps/transport/roll"
)

const (
	// idPrefix starts the id of a trial, and that of no pipeline.
	idPrefix = "trial-"
	// callTimeout bounds a call to a worker.
	callTimeout = 3 * time.Second
	// lastWrites is how long a worker may go on storing blobs for a trial that has ended.
	lastWrites = 5 * time.Second
)

// Leader is what trials need of a cluster's leader.
type Leader interface {
	Fleet() fleet.Fleet
	// Room returns what there would be with no trial, and how long to wait for more.
	Room() (left admission.Workers, patience time.Duration)
	// Enlist changes the roll, and returns its index.
	Enlist(roll.Entry) (index uint64, err error)
	// Ping sends some workers the roll now.
	Ping(workers ...string)
	Blobs() (blob.Store, error)
	// PutModule sees to it that the store has any module that a pipeline calls. SweepModules deletes those that none does.
	PutModule(ctx context.Context, definition pipeline.Definition, modules map[string][]byte) error
	SweepModules()
}

// Trials is those of one term. It is safe for concurrent use.
type Trials struct {
	admission.Queue
	leader Leader
	node   *transport.Node
	store  *raftstore.Store
	// wake has the room judged again, and ended says that a trial has left blobs to sweep.
	wake, ended chan struct{}
}

// NewTrials admits none until Admit runs.
func NewTrials(leader Leader, node *transport.Node, store *raftstore.Store) *Trials {
	return &Trials{leader: leader, node: node, store: store, wake: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
}

// IsTrial reports whether a job is a trial's, given its id.
func IsTrial(id string) bool { return strings.HasPrefix(id, idPrefix) }

// prefix starts the ids of this cluster's trials. Another cluster may have some in the same store.
func (t *Trials) prefix() string { return idPrefix + t.store.Cluster() + "-" }

// Reconsider is told when the room may have changed.
func (t *Trials) Reconsider() { threads.Wake(t.wake) }

// Admit seats and dismisses trials until the term ends. It does nothing while there is none.
func (t *Trials) Admit(term context.Context) {
	for term.Err() == nil {
		var tick <-chan time.Time
		if len(t.Present()) > 0 {
			left, patience := t.leader.Room()
			t.Judge(left, time.Now(), patience)
			tick = time.After(controller.Interval)
		}
		select {
		case <-term.Done():
		case <-t.wake:
		case <-tick:
		}
	}
}

// Sweep deletes what trials have stored, those of earlier leaders too. It returns at the end of the term.
func (t *Trials) Sweep(term context.Context) {
	for owed, failures := 2, 0; term.Err() == nil; {
		var again <-chan time.Time
		if err := t.sweep(term); err != nil {
			const longestDoubling = 6
			again, failures = time.After(time.Second<<failures), min(failures+1, longestDoubling)
		} else if owed, failures = owed-1, 0; owed > 0 {
			again = time.After(lastWrites)
		}
		select {
		case <-term.Done():
		case <-again:
		case <-t.ended:
			owed = 2
		}
	}
}

func (t *Trials) sweep(term context.Context) error {
	blobs, err := t.leader.Blobs()
	if err != nil {
		return err
	}
	names, err := blobs.List(term, t.prefix())
	for _, e := range t.Present() {
		names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, e.ID+"/") })
	}
	if err != nil || len(names) == 0 {
		return err
	}
	// To a leader that has been deposed, the trials of the next would look abandoned.
	if err := t.store.Verify(term); err != nil {
		return err
	}
	t.leader.SweepModules()
	return blob.DeleteEach(term, blobs, names)
}
