package cluster

import (
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// tempo says whether a pipeline is calm enough for its tender to rest between looks.
type tempo struct {
	mutex   sync.Mutex
	stirred time.Time
	resting bool
}

// stir ends the calm, and reports whether the tender was resting.
func (t *tempo) stir() (rested bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	rested, t.stirred, t.resting = t.resting, time.Now(), false
	return rested
}

// rest reports whether the tender may, and notes that it does.
func (t *tempo) rest() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.resting = time.Since(t.stirred) > controller.CalmAfter
	return t.resting
}

// intervalFor returns the time between two looks at a pipeline, unless something wakes its tender.
func (t *tender) intervalFor(record *raftstore.Pipeline) time.Duration {
	switch {
	case record.OnFlink():
		return controller.Interval
	case record.Retiring:
		return controller.Interval / 10 // Nothing is read from the end of this attempt until the next one starts.
	case record.Live():
		lead, _ := t.roster.fleet().find(record.Lead)
		rest := controller.Rest(t.pipelines())
		if record.Idle && t.attempt.activity.silent && record.Follows == "" {
			rest = controller.Sleep(t.pipelines())
		}
		if rest > controller.Interval && lead.watches && atRest(*record) && t.tempo.rest() {
			return rest
		}
		return controller.Interval
	case record.Phase == raftstore.Recovering:
		return controller.Interval
	case record.Phase == raftstore.Pending, record.Wanted == raftstore.WantDeleted, record.Discarded, len(record.PinsUntil) > 0:
		return max(5*controller.Interval, controller.Rest(t.pipelines()))
	default:
		return controller.Sleep(t.pipelines())
	}
}

// rouse has the tender look now and, unless the pipeline is idle, often for a while.
func (t *tender) rouse(idle bool) {
	if !idle {
		t.tempo.stir()
	}
	nudge(t.wake)
}

func (l *leader) pipelines() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.tenders)
}

// alert ends the rest of the pipelines whose jobs a worker has found behind, or ended, and looks at those that have woken.
func (l *leader) alert(presence *transport.Presence) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, job := range slices.Concat(presence.Urgent, presence.Woken) {
		// A worker that used to lead a pipeline still has its old job.
		t := l.tenders[job.Pipeline]
		if t != nil && t.seen.latest().Attempt == job.Attempt && (i >= len(presence.Urgent) || t.tempo.stir()) {
			nudge(t.wake)
		}
	}
}
