package depot

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// pieceBytes is the size from which a piece takes no more rows.
const pieceBytes = 256 << 10

// lane is the rows that wait for one destination or, for a member that is held, for one of its writes.
type lane struct {
	// Destination has no Open if the lane holds rows back, or if no route has led to it since it was restored.
	Destination
	// behind is the lane to which a gate leads.
	behind *lane
	pieces []piece
	// state is the sink's as of the rows that have left the lane.
	state []byte
	// link is nil while the sink is closed.
	link *link
	// fault is nil while all is well.
	fault *fault
	// owner is the exclusive or of the numbers of its users, and so the number of its only one.
	owner uint64
	// users counts the routes that lead here, and taken the first pieces, which are in a turn.
	users, taken int32
	// released is the last stretch whose rows an exact sink may have. awaited, unless it is 0, is the one whose
	// commit makes state count; until then the lane has no turn.
	released, awaited uint32
	// recovered is when it last came out of an outage, a hold or a checkpoint. Rows from until then go strictly in order.
	recovered uint32
	// passed is when a gate was last opened.
	passed uint32
	marks  mark
}

// link is an open sink.
type link struct {
	sink   connector.Sink
	cancel context.CancelFunc
	// sealed says that it has sealed a stretch and not committed it.
	sealed bool
}

// mark is something that is true of a lane.
type mark uint16

const (
	// These say which lists it is in.
	isLoose mark = 1 << iota
	isWaiting
	isOrphan
	isRecent
	// isScheduled lasts from getting in line for a turn until that ends.
	isScheduled
	// isContinued is set once the destination has had rows.
	isContinued
	// isUnshown says that the sink has rows that it is yet to commit, and isDue that it is to do so now.
	isUnshown
	isDue
	// isLeaving has the sink closed, and isEmptied says that the rows of the turn under way have gone elsewhere.
	isLeaving
	isEmptied
)

func (l *lane) has(m mark) bool { return l.marks&m != 0 }

// lanes is a list in which no lane is twice.
type lanes struct {
	mark mark
	all  []*lane
}

func (ls *lanes) add(l *lane) {
	if !l.has(ls.mark) {
		l.marks |= ls.mark
		ls.all = append(ls.all, l)
	}
}

func (ls *lanes) take() (all []*lane) {
	all, ls.all = ls.all, nil
	for _, l := range all {
		l.marks &^= ls.mark
	}
	return all
}

// piece is a run of frames, in a page or else loose in memory.
type piece struct {
	loose []byte
	page  *page
	// offset is its place in the page.
	offset, size, rows int32
	// stretch is that of its last rows, and since is when its first came, in seconds since the Unix epoch.
	stretch, since uint32
}

func seconds(at time.Time) uint32 { return uint32(at.Unix()) }

// backlog returns how much waits in the lane.
func (l *lane) backlog() (rows, bytes int64) {
	for _, p := range l.pieces {
		rows, bytes = rows+int64(p.rows), bytes+int64(p.size)
	}
	return rows, bytes
}

// add puts a frame at the end of a lane.
func (d *Depot) add(l *lane, f frame, topic string) {
	last := len(l.pieces) - 1
	if last < int(l.taken) || l.pieces[last].page != nil || l.pieces[last].size >= pieceBytes {
		l.pieces, last = append(l.pieces, piece{since: seconds(time.Now())}), last+1
		d.nonEmpty[l] = true
	}
	p := &l.pieces[last]
	p.loose = f.append(p.loose, topic)
	d.pages.looseBytes += len(p.loose) - int(p.size)
	p.size, p.rows, p.stretch = int32(len(p.loose)), p.rows+int32(f.rows), d.stretch
	d.loose.add(l)
	d.consider(l)
}

// drop removes the first pieces of a lane.
func (d *Depot) drop(l *lane, count int) {
	for _, p := range l.pieces[:count] {
		if d.pages.forget(p); p.page != nil {
			d.touch(l)
		}
	}
	clear(l.pieces[:count])
	if l.pieces = l.pieces[count:]; len(l.pieces) == 0 {
		l.pieces = nil
		delete(d.nonEmpty, l)
	}
}

// prepend puts frames back at the start of a lane that is not in a turn, as of an earlier piece.
func (d *Depot) prepend(l *lane, run []byte, as piece) {
	if len(run) == 0 {
		return
	}
	p := piece{loose: run, size: int32(len(run)), stretch: as.stretch, since: as.since}
	for f := range frames(run) {
		p.rows += int32(f.rows)
	}
	l.pieces, d.nonEmpty[l] = slices.Insert(l.pieces, 0, p), true
	d.pages.looseBytes += len(run)
	d.loose.add(l)
}

// moveRows moves the rows of a lane that is not in a turn to the end of another, as if they were written now.
func (d *Depot) moveRows(from, to *lane) {
	if len(from.pieces) == 0 {
		return
	}
	for _, p := range from.pieces {
		p.stretch, p.since = d.stretch, seconds(time.Now())
		to.pieces = append(to.pieces, p)
	}
	from.pieces, d.nonEmpty[to], to.recovered = nil, true, seconds(time.Now())
	delete(d.nonEmpty, from)
	d.loose.add(to)
	d.touch(from)
	d.touch(to)
	d.consider(to)
}

// isExact reports whether a lane's rows wait for a checkpoint.
func (d *Depot) isExact(l *lane) bool {
	return d.resumable() && (l.Delivery == Replayed || l.Delivery == Staged)
}

// hasWork reports whether a turn would get a lane any further.
func (d *Depot) hasWork(l *lane) bool {
	switch {
	case l.Open == nil || l.awaited != 0 || l.fault != nil && (l.fault.failed || l.fault.retry != nil):
		return false
	case l.has(isDue|isLeaving) || l.Listens && l.link == nil:
		return true
	case len(l.pieces) == 0 || d.quiet && l.Delivery == Staged:
		return false
	default:
		return !d.isExact(l) || l.pieces[0].stretch <= l.released || l.Delivery == Replayed && l.state == nil
	}
}

// consider gets a lane a turn if it has work, and has the next commit look at it if that may give it some.
func (d *Depot) consider(l *lane) {
	if l.Open == nil {
		return
	}
	if last := len(l.pieces) - 1; l.has(isUnshown) && !l.has(isDue) || l.awaited != 0 ||
		last >= 0 && d.isExact(l) && l.pieces[last].stretch > l.released {
		d.waiting.add(l)
	}
	if !l.has(isScheduled) && d.ctx.Err() == nil && d.hasWork(l) {
		d.schedule(l)
	}
}

// release gives a lane the work that waited for a commit.
func (d *Depot) release(l *lane) {
	// A Staged lane asks for a checkpoint after each stretch. If that one gave it the next, checkpoints would never rest.
	if l.Delivery != Staged || !d.sealedEarly {
		l.released = d.committed
	}
	if l.awaited <= d.committed {
		if l.awaited = 0; l.has(isUnshown) {
			l.marks |= isDue
		}
	}
	d.consider(l)
}
