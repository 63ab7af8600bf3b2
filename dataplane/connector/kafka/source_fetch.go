package kafka

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	// readAheadBytes is shared among the partitions, though each has at least leastPortion and at most mostPortion.
	readAheadBytes            = 32 << 20
	leastPortion, mostPortion = 64 << 10, 1 << 20
	mostFetchBytes            = 16 << 20
	// longPoll is how long a broker may keep a fetch for which it has nothing.
	longPoll      = 500 * time.Millisecond
	readCommitted = 1
)

// fetcher fills the queues of the partitions that one broker leads.
//
// It makes its own requests, because the client's consumer neither holds back one partition without dropping
// what it has fetched, nor tells of offsets that it has passed with no message, which would count as lag.
type fetcher struct {
	*source
	broker int32
	// wanted says that a partition may have room again, or be new.
	wanted chan struct{}
	// turn rotates the partitions, since only the first with messages is sure to get a batch larger than its portion.
	turn     int
	unpacker unpacker
}

// order is one partition's part in a fetch.
type order struct {
	*partition
	from, limit int64
	topicID     [16]byte

	// The rest is the outcome.
	kgo.FetchPartition
	parcels  []parcel
	messages int
	next     int64
	// throttled says that the broker answered with nothing, because the client is over its quota.
	throttled bool
	// unreachable says that the whole request failed.
	unreachable bool
}

func (s *source) portion() int {
	return min(max(readAheadBytes/len(s.partitions), leastPortion), mostPortion)
}

func (s *source) isFull(p *partition) bool { return p.queuedBytes > s.portion() }

func (f *fetcher) run() {
	for f.running.Err() == nil {
		request, orders := f.plan()
		progress := false
		if len(orders) > 0 {
			f.fetch(request, orders)
			progress = f.absorb(orders)
		}
		if !progress && request.MaxWaitMillis == 0 || len(orders) == 0 {
			select {
			case <-f.wanted:
			case <-time.After(connector.Heartbeat):
			case <-f.running.Done():
			}
		}
	}
}

// plan asks for the partitions that have room. The broker may keep the request only if no other is about to have room.
func (f *fetcher) plan() (*kmsg.FetchRequest, []*order) {
	f.lock.Lock()
	defer f.lock.Unlock()
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(longPoll.Milliseconds()), 1, mostFetchBytes
	request.IsolationLevel = readCommitted
	var orders []*order
	for now, i := time.Now(), 0; i < len(f.partitions); i++ {
		p := f.partitions[(f.turn+i)%len(f.partitions)]
		switch {
		case p.leader != f.broker || p.fetching || p.fetched >= p.Limit || now.Before(p.retryAt):
		case f.isFull(p):
			request.MaxWaitMillis = 0
		default:
			p.fetching, orders = true, append(orders, &order{partition: p, from: p.fetched, limit: p.Limit, topicID: p.TopicID})
			part := kmsg.NewFetchRequestTopicPartition()
			part.Partition, part.FetchOffset, part.CurrentLeaderEpoch = p.Number, p.fetched, p.leaderEpoch
			part.PartitionMaxBytes = int32(f.portion())
			at := slices.IndexFunc(request.Topics, func(t kmsg.FetchRequestTopic) bool { return t.Topic == p.Topic })
			if at < 0 {
				at, request.Topics = len(request.Topics), append(request.Topics, kmsg.FetchRequestTopic{Topic: p.Topic})
			}
			request.Topics[at].Partitions = append(request.Topics[at].Partitions, part)
		}
	}
	if len(orders) > 0 {
		f.turn = orders[0].index + 1
	}
	return request, orders
}

// fetch gives each order its outcome.
func (f *fetcher) fetch(request *kmsg.FetchRequest, orders []*order) {
	response, err := request.RequestWith(f.running, f.client.Broker(int(f.broker)))
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	type key struct {
		topic  string
		number int32
	}
	answers := map[key]*kmsg.FetchResponseTopicPartition{}
	if err == nil {
		for _, topic := range response.Topics {
			for i := range topic.Partitions {
				answers[key{topic.Topic, topic.Partitions[i].Partition}] = &topic.Partitions[i]
			}
		}
	}
	for _, o := range orders {
		if answer := answers[key{o.Topic, o.Number}]; answer != nil {
			f.unpacker.unpack(f.running, o, answer)
		} else if err == nil && response.ThrottleMillis > 0 {
			o.throttled = true
		} else {
			o.Err, o.next, o.unreachable = cmp.Or(err, errors.New("its broker gave no answer for it")), o.from, err != nil
		}
	}
}

// absorb takes the outcomes into the partitions, and reports whether any has moved on.
func (f *fetcher) absorb(orders []*order) (progress bool) {
	f.lock.Lock()
	defer f.lock.Unlock()
	defer threads.Wake(f.changed)
	for _, o := range orders {
		p := o.partition
		// The survey may have moved it past a loss meanwhile.
		if p.fetching = false; o.throttled || p.fetched != o.from || p.TopicID != o.topicID {
			continue
		}
		if o.next > o.from {
			progress, p.unpromised = true, false
			p.push(o.parcels, o.next)
		}
		if p.idle && o.messages > 0 {
			// Windows must wait for it again before they see the later messages of others.
			f.news = append(f.news, p.news(connector.Found))
		}
		if p.unreachable = o.unreachable; o.Err != nil {
			if p.fail(o.Err); errors.Is(o.Err, kerr.OffsetOutOfRange) && p.outOfRange.IsZero() {
				p.outOfRange = time.Now()
			}
			continue
		}
		p.trouble, p.outOfRange = connector.Trouble{}, time.Time{}
		if f.arrived += p.extend(max(o.LastStableOffset, o.next)); o.from >= p.firstEnd {
			f.arrived -= o.next - o.from - int64(o.messages)
		}
		f.noteSilence(o)
	}
	return progress
}

// noteSilence goes by what the broker says and not by the reader, so a pipeline that is held up makes no partition idle.
func (f *fetcher) noteSilence(o *order) {
	switch p := o.partition; {
	case len(p.queue) > 0 || p.held || p.fetched < o.HighWatermark:
		p.quietSince = time.Time{}
	case p.quietSince.IsZero():
		p.quietSince = time.Now()
	case !p.idle && time.Since(p.quietSince) >= f.idleAfter:
		f.news = append(f.news, p.news(connector.Idle))
	}
}
