package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// keyedOutlet is a sender's end of an edge to a keyed step. It
// combines partials where it may, and routes them by key.
type keyedOutlet struct {
	*edge
	form *statemgr.Form
	// next is a combiner, except before a step with a cost, which has to see every record,
	// and where partials of endless input stay apart.
	next step.Consumer
	// routing is the layout that splitter was made for; splitter is nil under plain hashing.
	routing  *layout
	splitter *partitioner.TSA
}

func newKeyedOutlet(edge *edge, form *statemgr.Form) *keyedOutlet {
	outlet := &keyedOutlet{edge: edge, form: form}
	outlet.next = outlet.route
	if edge.target.head().Cost == 0 && (form.Combines() || form.Coarse) {
		outlet.next = newCombiner(edge.sender, form, outlet.roundRows, outlet.route).consume
	}
	return outlet
}

// roundRows returns how many partials make about a portion for each task.
func (o *keyedOutlet) roundRows() int {
	return o.target.pace.Portion() * len(o.target.layout.Load().tasks)
}

// route sends partials on, a round at a time, so that all have work and a new plan is soon followed.
func (o *keyedOutlet) route(partials *record.Batch) {
	for piece := range partials.Pieces(o.roundRows, o.sender.arena) {
		o.follow(o.target.layout.Load())
		o.deal(piece)
	}
}

func (o *keyedOutlet) follow(current *layout) {
	if current == o.routing {
		return
	}
	o.routing, o.splitter = current, nil
	if current.Partitioning == pipeline.TSA {
		sender := o.sender
		o.splitter = partitioner.NewTSA(partitioner.TSAConfig{
			Owners: current.Owners, Tasks: len(current.tasks), Seed: uint64(sender.id),
			Distance: current.Distances(sender.part.worker, current.workers),
			// Tasks that are dealt their input in turn all send as many records, with the same mix of keys.
			Symmetric: sender.keyed == nil && current.EvenWith(&sender.stage.layout.Load().Seating),
		})
	}
}

func (o *keyedOutlet) deal(batch *record.Batch) {
	arena := o.sender.arena
	hashes, seats := o.form.Hashes(batch, arena), arena.Buckets(batch.Rows)
	var heldUnder uint64
	if o.splitter != nil {
		o.splitter.Route(hashes, seats)
	} else {
		heldUnder = o.routing.Version
		for row, hash := range hashes {
			seats[row] = uint16(o.routing.Owners.Of(hash))
		}
	}
	o.target.keys.Add(batch.Columns, hashes, seats, o.routing.Version)
	for seat, part := range batch.Split(seats, len(o.routing.tasks), arena) {
		for piece := range part.Pieces(o.target.pace.Portion, arena) {
			m := o.sender.part.parcels.Wrap(mail.Partials, piece)
			m.HeldUnder = heldUnder
			o.post(o.taskFor(seat), m)
		}
	}
}

// taskFor returns the task at a seat. Where keys may be split, and that task's queue is full while another's is running
// dry, it returns the other. TSA knows only what it has sent, so it cannot see a slow task or the end of a short queue.
func (o *keyedOutlet) taskFor(seat int) recipient {
	const runningDry = 2
	tasks, round := o.routing.tasks, o.sender.round
	if o.splitter != nil && tasks[seat].portionsAhead(round) >= mail.CreditPortions {
		for i := 1; i < len(tasks); i++ {
			if other := tasks[(seat+i)%len(tasks)]; other.portionsAhead(round) <= runningDry {
				return other
			}
		}
	}
	return tasks[seat]
}
