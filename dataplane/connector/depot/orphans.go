package depot

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const orphanReason = "an edit changed the format of its write before the earlier destination had taken it"

// settleOrphans sees to the lanes that no route leads to. A healthy one delivers its rows and goes. Any other gives
// them to the present destinations of their members, so that mending a wrong URL loses nothing.
func (d *Depot) settleOrphans() error {
	if len(d.orphans.all) == 0 {
		return nil
	}
	orphans := d.orphans.take()
	// Rows that were held are the latest, and those at a gate the next.
	slices.SortStableFunc(orphans, func(a, b *lane) int { return a.lateness() - b.lateness() })
	for _, l := range orphans {
		if l.users > 0 || d.lanes[l.Key] != l {
			continue
		}
		if d.examine(l); l.Open == nil || l.fault != nil {
			if err := d.reroute(d, l); err != nil {
				return err
			}
		}
		d.retire(l)
	}
	return nil
}

func (l *lane) lateness() int {
	switch {
	case strings.HasPrefix(l.Key, "held "):
		return 2
	case l.Delivery == Gate:
		return 1
	default:
		return 0
	}
}

// retire takes an orphan a step towards its end.
func (d *Depot) retire(l *lane) {
	switch {
	case l.users > 0:
		return
	case l.has(isScheduled) || len(l.pieces) > 0 || l.has(isUnshown) && l.Open != nil && !l.hasFailed():
	case l.link != nil && l.fault == nil:
		l.marks, l.awaited = l.marks|isLeaving, 0
		d.consider(l)
	default:
		d.erase(l)
		return
	}
	d.orphans.add(l)
}

// erase forgets a lane that has no rows and is not in a turn.
func (d *Depot) erase(l *lane) {
	d.disconnect(l)
	d.heal(l)
	if l.state != nil || l.has(isContinued) {
		d.touch(l)
	}
	l.Open, l.state, l.awaited, l.marks = nil, nil, 0, l.marks&^(isContinued|isUnshown|isDue)
	delete(d.lanes, l.Key)
}

// reroute posts the rows of a lane of owner's, which is this depot or one that has stopped, by the routes of their members.
func (d *Depot) reroute(owner *Depot, l *lane) error {
	if l.taken > 0 {
		if l.marks, l.taken = l.marks|isEmptied, 0; l.link != nil {
			l.link.cancel()
		}
	}
	// The lock is let go on the way, when the lane must get no turn.
	open, pieces := l.Open, l.pieces
	l.Open, l.pieces = nil, nil
	defer func() {
		if l.Open == nil {
			l.Open = open
		}
	}()
	delete(owner.nonEmpty, l)
	for _, p := range pieces {
		run, err := d.fetch(owner, p)
		if err != nil {
			return err
		}
		for f := range frames(run) {
			d.repost(l, f)
		}
		owner.pages.forget(p)
		owner.touch(l)
		if err := d.spill(); err != nil {
			return err
		}
	}
	return nil
}

// repost drops the rows of a member that has been removed, and refuses those that its destination would not understand.
func (d *Depot) repost(from *lane, f frame) {
	refuse := func(row []byte) {
		refusal := connector.Refusal{Row: bytes.Clone(row), Reason: orphanReason, Member: f.member, Write: f.write}
		d.refusals = append(d.refusals, refusal)
	}
	switch r := d.routeOf(f); {
	case d.members[f.member] == nil:
	case r != nil && r.lane.Spelling == from.Spelling:
		d.post(r, f)
	case from.Messages:
		for message := range connector.Messages(f.text) {
			refuse(message.Value)
		}
	case bytes.Count(f.text, []byte{'\n'}) == f.rows:
		for line := range bytes.Lines(f.text) {
			refuse(bytes.TrimSuffix(line, []byte{'\n'}))
		}
	default:
		refuse(f.text)
	}
}
