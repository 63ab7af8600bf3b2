package dataplane

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	// turnTime is how long a user's operator should work at one barrier.
	turnTime = 50 * time.Millisecond
	// leastRationPerTask keeps every task at work, however slow the operator is.
	leastRationPerTask = 16
	rationGrowth       = 4
)

// ration bounds the records that a source deals between two barriers, where a user's operator lies ahead.
//
// An operator takes records in at once and works on them at the next barrier, so credit does not hold its source back.
// If it is slow, each turn would be longer than the last, and no observation, plan or checkpoint gets through a turn.
type ration struct {
	refilled chan struct{}

	lock sync.Mutex
	// allowed is the ration, of which dealt is gone. width is the bytes of a record.
	allowed, dealt, width int

	// The rest belongs to the coordinator. latest is the barrier at hand, and target what its turn should take.
	latest, previous served
	target           time.Duration
}

// served is the records that were dealt for a barrier, and the time that each task's operator took at it.
type served struct {
	records int
	took    time.Duration
}

// setRations gives one to each source of an operator that has turns before its input ends.
func (c *coordinator) setRations() {
	for _, stage := range c.progress {
		if stage.keyed == nil || stage.keyed.InCode == nil || stage.keyed.Trigger == step.AtEnd {
			continue
		}
		for _, source := range stage.feeds {
			source.ration = &ration{refilled: make(chan struct{}, 1), allowed: leastRationPerTask, target: turnTime}
		}
	}
}

// chunkBytes returns the size of the next chunk, which would otherwise be most.
func (r *ration) chunkBytes(most int) int {
	if r == nil {
		return most
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	return min(most, max((r.allowed-r.dealt)*r.width, mail.LeastChunkBytes))
}

// spend notes a chunk, and reports whether the ration is gone.
func (r *ration) spend(chunk *connector.Chunk) bool {
	if r == nil || chunk.Lines == 0 {
		return false
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.dealt, r.width = r.dealt+chunk.Lines, len(chunk.Text)/chunk.Lines
	select {
	case <-r.refilled: // That was for an earlier barrier.
	default:
	}
	return r.dealt >= r.allowed
}

// awaitRation asks for a barrier, and returns when that has begun.
func (s *source) awaitRation() {
	for threads.Wake(s.job.wanted); ; {
		select {
		case <-s.cutAsked:
			s.startRound()
		case <-s.ration.refilled:
			return
		case <-s.job.running.Done():
			return
		}
	}
}

// refill lets the source deal the records of the next barrier while this one goes on.
func (r *ration) refill() {
	if r == nil {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.latest, r.dealt = served{records: r.dealt}, 0
	threads.Wake(r.refilled)
}

// noteTurn takes the time that a stage's tasks have spent in a user's operator at the barrier at hand.
func (c *coordinator) noteTurn(stage *progress, inCode time.Duration) {
	if stage.keyed != nil && stage.keyed.InCode != nil {
		for _, source := range stage.feeds {
			source.ration.note(inCode, len(c.roster.Stages[stage.index].Seats))
		}
	}
}

// note takes the time that an operator of so many tasks has had at this barrier, and sizes the next ration by the slowest.
func (r *ration) note(inCode time.Duration, tasks int) {
	took := inCode / time.Duration(tasks)
	if r == nil || r.latest.records == 0 || took < r.latest.took {
		return
	}
	r.latest.took, r.target = took, max(r.target*9/10, turnTime)
	if took > r.target && r.latest.records < r.previous.records*7/10 && took > r.previous.took*9/10 {
		// Fewer records did not shorten the turn, so its time goes into large states, which longer turns pay for less often.
		r.target = 2 * took
	}
	r.previous = r.latest
	fitting := int(float64(r.latest.records) * float64(r.target) / float64(max(took, time.Microsecond)))
	r.lock.Lock()
	defer r.lock.Unlock()
	r.allowed = max(min(fitting, max(r.allowed, rationGrowth*r.latest.records)), leastRationPerTask*tasks)
}
