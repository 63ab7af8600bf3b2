package depot

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// A turn that lasts longer than slowTurn gives up its place to the next, until overdraft times as many are under way.
	slowTurn  = 100 * time.Millisecond
	overdraft = 16
	// A crew tries sickHands of its sick lanes at a time, and rests after each failure, so a dead host is not hammered.
	sickHands = 8
	sickRest  = 50 * time.Millisecond
)

// crew bounds the turns of lanes that use the same disk or host. The sick stand in a line of their own.
type crew struct{ well, sick line }

type line struct {
	lanes []*lane
	// running counts the turns under way, of which overdue are slow.
	hands, running, overdue int
}

// engage has a lane get in line for a turn.
func (d *Depot) engage(l *lane) {
	l.marks |= isEngaged
	if d.engaged++; l.Crew == "" {
		go d.serve(l)
		return
	}
	c := d.crews[l.Crew]
	if c == nil {
		c = &crew{well: line{hands: l.Hands}, sick: line{hands: sickHands}}
		d.crews[l.Crew] = c
	}
	at := &c.well
	if l.ailment != nil {
		at = &c.sick
	}
	at.lanes = append(at.lanes, l)
	d.dispatch(at)
}

// dispatch starts the turns for which there are hands.
func (d *Depot) dispatch(at *line) {
	for len(at.lanes) > 0 && at.running-at.overdue < at.hands && at.running < overdraft*at.hands && d.ctx.Err() == nil {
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

func (d *Depot) recount(at *line, running, overdue int) {
	d.lock.Lock()
	defer d.lock.Unlock()
	at.running, at.overdue = at.running+running, at.overdue+overdue
	d.dispatch(at)
}
