package kafka

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/kafka/registry"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	positionFormat = "kafka 1"
	// idleAfter is how long a partition is caught up and silent before it is called idle.
	idleAfter = 5 * time.Second
)

// position is empty until the first start has found out where to begin.
type position struct{ Partitions []bookmark }

// source hands out what its fetchers, one for each broker, have queued. A survey keeps it abreast of the topics.
type source struct {
	place *pipeline.Kafka
	// aligned says that the messages have event times, so no partition is to run ahead of the others.
	aligned   bool
	idleAfter time.Duration
	client    *kgo.Client
	admin     *kadm.Client
	// registry is nil unless the messages are Avro.
	registry *registry.Client
	group    group

	running context.Context
	stop    context.CancelFunc
	begin   sync.Once
	working sync.WaitGroup
	// surveys has the trouble of the survey.
	surveys connector.Health
	// changed wakes the reader.
	changed chan struct{}
	buffers buffers

	lock       sync.Mutex
	partitions []*partition
	fetchers   map[int32]*fetcher
	// limit is nil unless reading is to stop at some marks.
	limit connector.Marks
	// news comes before any more text.
	news []connector.Chunk
	// arrived counts offsets, less those that turned out to hold no message. shown is the most that Demand has told of it.
	arrived, shown int64
	// losses are those that the user has accepted.
	losses  []string
	failure error
}

// Open returns the source of a read from Kafka. It connects at the first Read.
func Open(read *pipeline.Read, resume connector.Resume) (connector.Source, error) {
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil {
		return nil, fmt.Errorf("cannot resume reading Kafka: %w", err)
	}
	s := &source{
		place: read.Connector.(*pipeline.Kafka), aligned: read.Time >= 0, idleAfter: idleAfter,
		changed: make(chan struct{}, 1), buffers: make(buffers, spareBuffers), fetchers: map[int32]*fetcher{},
	}
	s.running, s.stop = context.WithCancel(context.Background())
	var err error
	if s.client, err = newClient(s.running, s.place); err != nil {
		s.stop()
		return nil, err
	}
	s.admin = kadm.NewClient(s.client)
	if s.place.Registry != nil {
		s.registry = registry.New(s.place.Registry)
	}
	for _, at := range saved.Partitions {
		if !s.place.Bounded {
			at.Limit = noLimit
		}
		s.add(at)
	}
	return s, nil
}

func (s *source) add(at bookmark) *partition {
	p := newPartition(at, len(s.partitions))
	s.partitions, s.news = append(s.partitions, p), append(s.news, p.news(connector.Found))
	return p
}

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	s.begin.Do(func() { s.working.Go(s.keepSurveying) })
	var heartbeat <-chan struct{}
	for ctx.Err() == nil {
		if chunk, found, err := s.next(buffer); found || err != nil {
			chunk.Arrival = time.Now()
			return chunk, err
		}
		if heartbeat == nil {
			heartbeat = connector.NextHeartbeat(ctx)
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
		case <-heartbeat:
			return connector.Chunk{Arrival: time.Now()}, nil
		}
	}
	return connector.Chunk{}, ctx.Err()
}

func (s *source) next(buffer []byte) (chunk connector.Chunk, found bool, err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.failure != nil {
		return chunk, false, s.failure
	}
	if len(s.news) > 0 {
		chunk, s.news = s.news[0], s.news[1:]
		return chunk, true, nil
	}
	p := s.oldest()
	if p == nil {
		if len(s.partitions) > 0 && !slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.Next < p.Limit }) {
			err = io.EOF
		}
		return chunk, false, err
	}
	wasFull, most := s.isFull(p), s.allowance(p)
	if most == 0 {
		// What lies between here and the limit holds no message.
		p.Next = s.limit[p.name]
		return chunk, true, nil
	}
	chunk, free := p.take(buffer, most)
	s.buffers.put(free)
	if f := s.fetchers[p.leader]; f != nil && wasFull && !s.isFull(p) {
		threads.Wake(f.wanted)
	}
	return chunk, true, nil
}

// oldest returns the partition whose next message is the oldest, or nil if that has yet to be fetched. Going by
// timestamps keeps the partitions abreast, so that catching up holds no more windows open than running live does.
func (s *source) oldest() (oldest *partition) {
	least, now := int64(math.MaxInt64), time.Now().UnixNano()
	for _, p := range s.partitions {
		switch {
		case p.held && s.limit == nil || s.isAtLimit(p):
		case len(p.queue) > 0:
			// One message from a wrong clock must not hold back those behind it.
			if at := min(p.queue[0].time, p.queue[0].last, now); at < least || at == least && oldest == nil {
				oldest, least = p, at
			}
		case s.aligned && p.awaited() && p.reached < least:
			oldest, least = nil, p.reached
		}
	}
	return oldest
}

// Hold keeps back these partitions, which are too far ahead in event time, and lets go of all others.
func (s *source) Hold(partitions []int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, p := range s.partitions {
		p.held = slices.Contains(partitions, p.index)
	}
}

func (s *source) Position() ([]byte, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	var at position
	for _, p := range s.partitions {
		at.Partitions = append(at.Partitions, p.bookmark)
	}
	return connector.EncodeState(positionFormat, at)
}

func (s *source) Demand() connector.Demand {
	s.lock.Lock()
	defer s.lock.Unlock()
	var demand connector.Demand
	now, untold := time.Now(), 0.0
	for _, p := range s.partitions {
		switch demand.Backlog += p.backlog(); {
		case p.trouble.Cause != nil:
			demand.Stalled += p.backlog()
		case p.held:
			demand.Stalled, demand.Held = demand.Stalled+p.backlog(), demand.Held+p.backlog()
		default:
			untold += p.rhythm.untold(now)
		}
		demand.Unknown = demand.Unknown || p.hidesArrivals(now)
	}
	if !s.place.Bounded {
		s.shown = max(s.shown, s.arrived-int64(untold))
	}
	surveyed := slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.end >= 0 })
	demand.Arrived, demand.Unknown = s.shown, demand.Unknown || !surveyed || s.surveys.Trouble().Cause != nil
	return demand
}

// Trouble returns the broadest cause, and the time of the earliest.
func (s *source) Trouble() connector.Trouble {
	troubles := []connector.Trouble{s.surveys.Trouble()}
	s.lock.Lock()
	for _, p := range s.partitions {
		if p.trouble.Cause != nil {
			troubles = append(troubles, p.trouble)
		}
	}
	s.lock.Unlock()
	var all connector.Trouble
	for _, trouble := range troubles {
		if trouble.Cause != nil && (all.Cause == nil || trouble.Since.Before(all.Since)) {
			all = connector.Trouble{Cause: cmp.Or(all.Cause, trouble.Cause), Since: trouble.Since}
		}
	}
	all.Cause = explain(s.place, all.Cause)
	return all
}

func (s *source) Close() error {
	s.stop()
	s.working.Wait()
	s.client.Close()
	return nil
}
