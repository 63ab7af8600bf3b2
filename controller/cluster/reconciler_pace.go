package cluster

import (
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// pace says whether a pipeline is calm enough for its reconciler to rest between looks.
type pace struct {
	mutex   sync.Mutex
	stirred time.Time
	resting bool
}

// stir ends the calm, and reports whether the reconciler was resting.
func (p *pace) stir() (rested bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	rested, p.stirred, p.resting = p.resting, time.Now(), false
	return rested
}

// rest reports whether the reconciler may, and notes that it does.
func (p *pace) rest() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.resting = time.Since(p.stirred) > controller.CalmAfter
	return p.resting
}

// intervalFor returns the time between two looks at a pipeline, unless something wakes its reconciler.
func (r *reconciler) intervalFor(record *raftstore.Pipeline) time.Duration {
	switch {
	case record.OnFlink():
		return controller.Interval
	case record.Retiring:
		return controller.Interval / 10 // Nothing is read from the end of this attempt until the next one starts.
	case record.Live():
		lead, _ := r.roster.fleet().Find(record.Lead)
		rest := controller.Rest(r.pipelines())
		if record.Idle && r.attempt.activity.silent && record.Follows == "" {
			rest = controller.Sleep(r.pipelines())
		}
		if rest > controller.Interval && lead.Watches && record.AtRest() && r.pace.rest() {
			return rest
		}
		return controller.Interval
	case record.Phase == raftstore.Recovering:
		return controller.Interval
	case record.Phase == raftstore.Pending, record.Wanted == raftstore.WantDeleted, record.Discarded, len(record.PinsUntil) > 0:
		return max(5*controller.Interval, controller.Rest(r.pipelines()))
	default:
		return controller.Sleep(r.pipelines())
	}
}

// wakeUp has the reconciler look now and, unless the pipeline is idle, often for a while.
func (r *reconciler) wakeUp(idle bool) {
	if !idle {
		r.pace.stir()
	}
	threads.Wake(r.wake)
}

func (l *leader) pipelines() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.reconcilers)
}

// alert ends the rest of the pipelines whose jobs a worker has found behind, or ended, and looks at those that have woken.
func (l *leader) alert(presence *transport.Presence) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, job := range slices.Concat(presence.Urgent, presence.Woken) {
		// A worker that used to lead a pipeline still has its old job.
		r := l.reconcilers[job.Pipeline]
		if r != nil && r.seen.latest().Attempt == job.Attempt && (i >= len(presence.Urgent) || r.pace.stir()) {
			threads.Wake(r.wake)
		}
	}
}
