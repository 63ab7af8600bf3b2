package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// keyedOutlet is a sender's end of an edge to an aggregate. It turns records
// into partials, combines them where it may, and routes them by key.
type keyedOutlet struct {
	*edge
	// next is a combiner, except before a step with a cost, which has to see every record.
	next step.Consumer
	// routing is the layout that splitter was made for; splitter is nil under plain hashing.
	routing  *layout
	splitter *partitioner.TSA
	lifted   record.Batch
}

func newKeyedOutlet(edge *edge) *keyedOutlet {
	outlet := &keyedOutlet{edge: edge}
	outlet.next = outlet.route
	if edge.target.head().Cost == 0 {
		combiner := newCombiner(edge.sender, edge.target.aggregation.Form, outlet.route)
		outlet.next, edge.sender.combiners = combiner.consume, append(edge.sender.combiners, combiner)
	}
	return outlet
}

func (o *keyedOutlet) consume(batch *record.Batch) {
	if batch.Rows == 0 {
		return
	}
	input := o.arrange(batch)
	o.lifted = o.target.aggregation.Lift(&input, o.sender)
	o.next(&o.lifted)
}

// route sends partials on, about a portion for each task at a time, so that all have work and a new plan is soon followed.
func (o *keyedOutlet) route(partials *record.Batch) {
	round := func() int { return o.target.pace.portion() * len(o.target.layout.Load().tasks) }
	for piece := range partials.Pieces(round, o.sender.arena) {
		o.follow(o.target.layout.Load())
		o.deal(piece)
	}
}

func (o *keyedOutlet) follow(current *layout) {
	if current == o.routing {
		return
	}
	o.routing, o.splitter = current, nil
	if current.partitioning == pipeline.TSA {
		config := partitioner.TSAConfig{Owners: current.owners, Tasks: len(current.tasks), Seed: uint64(o.sender.index)}
		o.splitter = partitioner.NewTSA(config)
	}
}

func (o *keyedOutlet) deal(batch *record.Batch) {
	arena, tasks, owners := o.sender.arena, o.routing.tasks, o.routing.owners
	keys, hashes, buckets := o.target.aggregation.Keys(batch), arena.Words(batch.Rows), arena.Buckets(batch.Rows)
	partitioner.HashKeys(keys, hashes)
	o.target.keys.add(keys, hashes)

	// Each task has two buckets: one for the keys that it owns, and one for split keys that it helps with.
	if o.splitter != nil {
		o.splitter.Route(hashes, buckets)
	}
	for row, hash := range hashes {
		if owner := uint16(owners.Of(hash)); o.splitter == nil || buckets[row] == owner {
			buckets[row] = 2 * owner
		} else {
			buckets[row] = 2*buckets[row] + 1
		}
	}
	for bucket, part := range batch.Split(buckets, 2*len(tasks), arena) {
		for piece := range part.Pieces(o.target.pace.portion, arena) {
			sent := &partials{parcel: o.sender.job.wrap(piece)}
			if bucket%2 == 0 {
				sent.ownedUnder = o.routing
			}
			o.post(tasks[bucket/2], sent, &sent.batch)
		}
	}
}
