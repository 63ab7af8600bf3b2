package kafka

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	noLeader = -1
	noLimit  = math.MaxInt64
	// failoverTime is how long a partition may take to get another leader. After that it is only stalled.
	failoverTime = 15 * time.Second
)

// bookmark is how far a partition has been read.
type bookmark struct {
	Topic  string
	Number int32
	// TopicID tells a topic from a later one of its name. Brokers before Kafka 2.8 leave it zero.
	TopicID [16]byte
	// Next is the offset to go on from, and Limit the one at which a bounded read ends.
	Next, Limit int64
}

// partition is a bookmark with what has been fetched beyond it. The source's lock guards it.
type partition struct {
	bookmark
	// index is its number among those of all the source's topics.
	index int
	name  string

	leader, leaderEpoch int32
	// start is the first offset that the broker still has, and end the first that is not yet committed, or -1 if that is unknown.
	start, end int64
	// firstEnd is the end when this attempt first saw it. What lies before it did not arrive during the attempt.
	firstEnd int64
	// unpromised is set while no message has to be there, because reading is to start with the earliest.
	unpromised bool
	// threatened is set while retention is close behind the reader.
	threatened bool
	rhythm     rhythm

	// queue holds what lies between Next and fetched, in queuedBytes.
	queue       []parcel
	queuedBytes int
	fetched     int64
	fetching    bool
	// held keeps the queue from the reader.
	held bool
	// reached is the timestamp of the last message that was fetched.
	reached int64

	// trouble is why the last fetch failed, and no other is made before retryAt.
	trouble connector.Trouble
	retryAt time.Time
	// unreachable says that the trouble is with its broker.
	unreachable bool
	// outOfRange is when the broker said that it does not have the offset fetched.
	outOfRange time.Time

	// quietSince is when the broker first had nothing more, or zero if it has had more or failed since.
	quietSince time.Time
	idle       bool
}

// parcel is messages of one fetch that share a preamble. Reading goes on from next after them.
type parcel struct {
	connector.Chunk
	// time is the timestamp of the first of them, and last that of the last.
	time, last int64
	next       int64
	// memory holds the text, and is set in the last parcel that uses it.
	memory []byte
}

func newPartition(at bookmark, index int) *partition {
	return &partition{
		bookmark: at, index: index, name: fmt.Sprintf("%s[%d]", at.Topic, at.Number),
		leader: noLeader, end: -1, fetched: at.Next,
	}
}

// backlog leaves out what retention has deleted.
func (p *partition) backlog() int64 { return max(min(p.end, p.Limit)-max(p.Next, p.start), 0) }

// awaited reports whether there are messages to fetch, and nothing is known to keep them from coming.
func (p *partition) awaited() bool { return p.fetched < min(p.end, p.Limit) && p.trouble.Cause == nil }

// hidesArrivals reports whether the partition has just lost its broker, so that its silence says nothing of the load.
func (p *partition) hidesArrivals(now time.Time) bool {
	return p.unreachable && now.Sub(p.trouble.Since) < failoverTime
}

// extend takes the partition's end as a broker has told it, and returns how many offsets have arrived.
func (p *partition) extend(end int64) (arrived int64) {
	if p.end < 0 {
		p.end, p.firstEnd = end, end
	}
	arrived, p.end = max(end-p.end, 0), max(p.end, end)
	p.rhythm.add(arrived, time.Now())
	return arrived
}

// push queues what has been fetched up to the offset next.
func (p *partition) push(parcels []parcel, next int64) {
	for _, added := range parcels {
		p.queue, p.queuedBytes, p.reached = append(p.queue, added), p.queuedBytes+len(added.Text), added.last
	}
	if p.fetched = next; len(p.queue) == 0 {
		p.Next = next
	} else {
		p.queue[len(p.queue)-1].next = next
	}
}

// take removes the messages that fit buffer, at most so many, and returns memory that is now free, if any.
func (p *partition) take(buffer []byte, most int) (chunk connector.Chunk, free []byte) {
	head := &p.queue[0]
	chunk = head.Take(buffer, most)
	chunk.Name, chunk.Partition, p.queuedBytes = p.name, p.index, p.queuedBytes-len(chunk.Text)
	if head.Lines > 0 {
		var following connector.Message
		following.Cut(head.Text)
		p.Next, head.time = following.Offset, following.Time
		return chunk, nil
	}
	p.Next, free = head.next, head.memory
	*head, p.queue = parcel{}, p.queue[1:]
	return chunk, free
}

// fail stalls the partition for a while.
func (p *partition) fail(cause error) {
	now := time.Now()
	if p.trouble.Cause == nil {
		p.trouble.Since = now
	}
	p.trouble.Cause = fmt.Errorf("%s is stalled at offset %d: %w", p.name, p.fetched, cause)
	p.retryAt, p.quietSince = now.Add(min(max(now.Sub(p.trouble.Since), retryPause), time.Second)), time.Time{}
}

func (p *partition) news(news connector.News) connector.Chunk {
	p.idle = news == connector.Idle
	return connector.Chunk{Name: p.name, Partition: p.index, News: news}
}
