package roll

import (
	"maps"

	"github.com/tsalps/tsalps/transport"
)

// Job is an attempt that a worker leads.
type Job interface {
	// Dismiss ends it, and says that the leader will not ask how it ended. It may be called again.
	Dismiss()
	Ended() bool
}

// Follower is one worker's copy of the roll, and the jobs that it leads. It is not safe for concurrent use.
type Follower[J Job] struct {
	incarnation uint64
	// cluster is the id of the first that has sent it a roll, and the only one that it obeys.
	cluster string
	// index is that of the latest roll, and attempts is that roll in full.
	index    uint64
	attempts map[string]uint64
	// led has the latest job of each pipeline. It stays once it has ended, to report that and to fence earlier attempts.
	led map[string]assigned[J]
}

type assigned[J Job] struct {
	job   J
	id    transport.Job
	index uint64
}

// NewFollower returns that of a process which has heard nothing.
func NewFollower[J Job](incarnation uint64) *Follower[J] {
	return &Follower[J]{incarnation: incarnation, attempts: map[string]uint64{}, led: map[string]assigned[J]{}}
}

// Index returns that of the latest roll that it knows in full.
func (f *Follower[J]) Index() uint64 { return f.index }

// Addressed reports whether a heartbeat is meant for this process. Only a cluster with which it has
// registered knows its incarnation, so none can claim it for having had a worker at its address.
func (f *Follower[J]) Addressed(roll transport.Roll) bool {
	return (roll.Incarnation == f.incarnation || roll.Incarnation == 0) && (roll.Cluster == f.cluster || f.cluster == "")
}

// Hear takes in a heartbeat, unless that is for another, is out of date or builds on one that was missed.
// If it has news, Sweep is due.
func (f *Follower[J]) Hear(roll transport.Roll) (taken, news bool) {
	if !f.Addressed(roll) || roll.Index < f.index || roll.Since > f.index {
		return false, false
	}
	if roll.Since == 0 {
		clear(f.attempts)
	}
	f.cluster, f.index = roll.Cluster, roll.Index
	maps.Copy(f.attempts, roll.Attempts)
	for _, pipeline := range roll.Gone {
		delete(f.attempts, pipeline)
	}
	return true, roll.Since != roll.Index
}

// Wanted reports whether a job that was assigned at an index may run: the roll lists it, or is too old to know of it.
func (f *Follower[J]) Wanted(id transport.Job, index uint64) bool {
	return f.index < index || f.attempts[id.Pipeline] == id.Attempt
}

// Listed returns the attempt of a pipeline that should run, or 0, and whether the roll has the pipeline at all.
func (f *Follower[J]) Listed(pipeline string) (attempt uint64, listed bool) {
	attempt, listed = f.attempts[pipeline]
	return attempt, listed
}

// Gone reports whether what is kept of a pipeline may be deleted. A leader that names no cluster is not believed.
func (f *Follower[J]) Gone(pipeline string) bool {
	_, listed := f.attempts[pipeline]
	_, led := f.led[pipeline]
	return !listed && !led && f.cluster != ""
}

// Assign makes job the one that carries out an assignment, and reports whether it is to be started.
// Any that was the pipeline's Latest has to end first.
func (f *Follower[J]) Assign(assignment *transport.Assignment, job J) bool {
	switch {
	case assignment.Incarnation != f.incarnation && assignment.Incarnation != 0:
		return false // The process that it was meant for may have run the attempt, and two could then commit.
	case !f.Wanted(assignment.Job, assignment.Index), f.led[assignment.Pipeline].id.Attempt >= assignment.Attempt:
		return false
	}
	f.led[assignment.Pipeline] = assigned[J]{job: job, id: assignment.Job, index: assignment.Index}
	return true
}

// Latest returns the last job of a pipeline that was assigned here, or the zero J.
func (f *Follower[J]) Latest(pipeline string) J { return f.led[pipeline].job }

// Leading returns the job that an order is for, or the zero J if that is not the latest here.
func (f *Follower[J]) Leading(id transport.Job) (none J) {
	if led := f.led[id.Pipeline]; led.id == id {
		return led.job
	}
	return none
}

// Sweep dismisses the jobs that are not wanted, and forgets those that have ended and whose pipelines are gone.
func (f *Follower[J]) Sweep() {
	for pipeline, led := range f.led {
		if f.Wanted(led.id, led.index) {
			continue
		}
		led.job.Dismiss()
		if _, listed := f.attempts[pipeline]; !listed && led.job.Ended() {
			delete(f.led, pipeline)
		}
	}
}
