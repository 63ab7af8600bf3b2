package depot

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// A turn that lasts longer than slowTurn gives up its place to the next, until slowFactor times as many are under way.
	slowTurn   = 100 * time.Millisecond
	slowFactor = 16
	// A limiter tries sickAtOnce of its sick lanes at a time, and rests after each failure, so a dead host is not hammered.
	sickAtOnce = 8
	sickRest   = 50 * time.Millisecond
)

// limiter bounds the turns of lanes that use the same disk or host. Sick ones have a queue of their own.
type limiter struct{ healthy, sick turnQueue }

type turnQueue struct {
	lanes []*lane
	// running counts the turns under way, of which overdue are slow.
	atOnce, running, overdue int
}

// schedule has a lane get in line for a turn.
func (d *Depot) schedule(l *lane) {
	l.marks |= isScheduled
	if d.scheduled++; l.Limiter == "" {
		go d.serve(l)
		return
	}
	c := d.limiters[l.Limiter]
	if c == nil {
		c = &limiter{healthy: turnQueue{atOnce: l.AtOnce}, sick: turnQueue{atOnce: sickAtOnce}}
		d.limiters[l.Limiter] = c
	}
	at := &c.healthy
	if l.fault != nil {
		at = &c.sick
	}
	at.lanes = append(at.lanes, l)
	d.dispatch(at)
}

// dispatch starts the turns for which there is room.
func (d *Depot) dispatch(at *turnQueue) {
	for len(at.lanes) > 0 && at.running-at.overdue < at.atOnce && at.running < slowFactor*at.atOnce && d.ctx.Err() == nil {
		l := at.lanes[0]
		at.lanes[0], at.lanes, at.running = nil, at.lanes[1:], at.running+1
		go func() {
			slow := time.AfterFunc(slowTurn, func() { d.recount(at, 0, 1) })
			if failedAgain := d.serve(l); failedAgain {
				_ = sleep.For(d.ctx, sickRest) // It only paces the next.
			}
			if slow.Stop() {
				d.recount(at, -1, 0)
			} else {
				d.recount(at, -1, -1)
			}
		}()
	}
}

func (d *Depot) recount(at *turnQueue, running, overdue int) {
	d.lock.Lock()
	defer d.lock.Unlock()
	at.running, at.overdue = at.running+running, at.overdue+overdue
	d.dispatch(at)
}
