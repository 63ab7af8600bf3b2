package mqtt

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"golang.org/x/sync/semaphore"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// So many messages of a pipeline or a group, in so many bytes, may wait for the reader, and then go to a store in one write.
const loneMessages, groupMessages, waitingBytes = 2 << 10, 16 << 10, 16 << 20

// source acknowledges the messages of a chunk at the next Read, by when a spool has written them.
type source struct {
	connector.Health
	claim
	place *pipeline.MQTT
	id    string
	// level is the version of the protocol that it tries first.
	level byte
	// shared says that topics are those of a group. Otherwise they are the place's one filter.
	topics *Topics
	shared bool
	// passing says that no later run will have this client id, so the broker is not to keep anything for it.
	passing bool
	// clean has the broker keep nothing even while the connection is lost.
	clean bool

	stop    context.CancelFunc
	working sync.WaitGroup
	// deliveries come from the one goroutine that keeps a subscription. That leaves last, the session that it had at the stop.
	deliveries chan delivery
	room       *semaphore.Weighted
	last       *session
	// retention belongs to that goroutine.
	retention retention
	// heard is when the last message came, in seconds since the Unix epoch.
	heard atomic.Int64

	// These belong to the reader. held did not fit the last chunk, and owed are the messages that did.
	held  *delivery
	owed  []delivery
	count int64
	// answers is memory for their acknowledgements.
	answers encoded
}

// delivery is a message, with the session in which it is to be acknowledged.
type delivery struct {
	*packets.PublishPacket
	from *session
	// unwanted has it acknowledged and no more. only, unless it is empty, is the members that it is for.
	unwanted bool
	only     connector.Audience
	// stray says that it came for a subscription that the pipeline no longer has.
	stray bool
}

func (d delivery) weight() int64 { return payloadBytes(d.PublishPacket) }

// Open returns a source that subscribes at once, and again after any failure. key tells it from the pipeline's others.
func Open(place *pipeline.MQTT, resume connector.Resume, key string) connector.Source {
	return openAlone(place, level5, resume, key)
}

// OpenVersion3 is Open for a session that began in MQTT 3.1.1, which not every broker carries over to version 5.
func OpenVersion3(place *pipeline.MQTT, resume connector.Resume, key string) connector.Source {
	return openAlone(place, level3, resume, key)
}

func openAlone(place *pipeline.MQTT, level byte, resume connector.Resume, key string) connector.Source {
	topics := NewTopics()
	topics.Add(place.Filter, 0, false)
	return start(&source{place: place, level: level, topics: topics, deliveries: make(chan delivery, loneMessages)}, resume, key)
}

// OpenShared is Open for the filters of a group, in place of the place's own. Each message comes once,
// however many of them match it. A retained one that is only for some members has their Audience as its Key.
func OpenShared(place *pipeline.MQTT, topics *Topics, resume connector.Resume, key string) connector.Source {
	deliveries := make(chan delivery, groupMessages)
	return start(&source{place: place, level: level5, topics: topics, shared: true, deliveries: deliveries}, resume, key)
}

func start(s *source, resume connector.Resume, key string) *source {
	s.id, s.passing = clientID(s.place, resume, key), s.place.ClientID == "" && resume.Pipeline == ""
	s.room, s.contested = semaphore.NewWeighted(waitingBytes), resume.Pipeline != ""
	s.Release(nil)
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.working.Go(func() {
		defer close(s.deliveries)
		for ctx.Err() == nil {
			_ = s.Insist(ctx, func() error { return s.subscribe(ctx) }) // It fails only when ctx is done.
		}
	})
	return s
}

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	s.acknowledge()
	if ctx.Err() != nil {
		s.stop()
	}
	if s.held == nil {
		select {
		case first, open := <-s.deliveries:
			if !open {
				return connector.Chunk{}, context.Canceled
			}
			s.held = &first
		case <-connector.NextHeartbeat(ctx):
			return connector.Chunk{Arrival: time.Now()}, nil
		}
	}
	return s.gather(buffer), nil
}

// gather makes a chunk of the held message and those that are at hand behind it.
func (s *source) gather(buffer []byte) connector.Chunk {
	chunk := connector.Chunk{Text: buffer[:0], Framing: connector.ByMessage, Name: s.place.Filter, Arrival: time.Now()}
	s.heard.Store(chunk.Arrival.Unix())
	for next := *s.held; ; next = <-s.deliveries {
		message := connector.Message{
			Address: []byte(next.TopicName), Value: next.Payload, Time: chunk.Arrival.UnixNano(), Offset: s.count, Partition: -1,
		}
		if next.only != "" {
			message.Key = []byte(next.only)
		}
		switch fits := len(chunk.Text)+message.Size() <= len(buffer) && !next.stray && chunk.Unreadable == ""; {
		case next.unwanted:
		case fits:
			chunk.Text, chunk.Lines, s.count = message.Append(chunk.Text), chunk.Lines+1, s.count+1
		case chunk.Lines > 0:
			*s.held = next
			return chunk
		default:
			chunk.Text, chunk.Lines, s.count = connector.Place(nil, message.Append(nil)), 1, s.count+1
			if len(next.Payload) > connector.MaxLineBytes {
				chunk.Unreadable = connector.TooLong(len(next.Payload))
			} else if next.stray {
				chunk.Unreadable = `its topic is outside the filter, so the broker still has an earlier subscription; change "client_id"`
			}
		}
		s.room.Release(next.weight())
		if s.owed = append(s.owed, next); len(s.deliveries) == 0 {
			s.held = nil
			return chunk
		}
	}
}

// acknowledge does not mind a session that has ended: the broker sends those messages again.
func (s *source) acknowledge() {
	for i, owed := range s.owed {
		if owed.Qos > 0 {
			s.answers = binary.BigEndian.AppendUint16(append(s.answers, packets.Puback<<4, 2), owed.MessageID)
		}
		if i == len(s.owed)-1 || s.owed[i+1].from != owed.from {
			_ = owed.from.send(s.answers)
			owed.from.flush()
			s.answers = s.answers[:0]
		}
	}
	clear(s.owed)
	s.owed = s.owed[:0]
}

// Acknowledges has a spool sync each chunk, since the broker forgets it at the next Read.
func (s *source) Acknowledges() bool { return s.place.QoS > 0 }

func (*source) Position() ([]byte, error) { return nil, nil }

func (*source) Demand() connector.Demand { return connector.Demand{Unknown: true} }

func (s *source) Trouble() connector.Trouble {
	trouble := explain(s.place, s.Health.Trouble())
	if heard := s.heard.Load(); trouble.Cause != nil && heard != 0 {
		age := time.Since(time.Unix(heard, 0)).Truncate(time.Second)
		trouble.Cause = fmt.Errorf("%w (the last message came %v ago)", trouble.Cause, age)
	}
	return trouble
}

func (s *source) Close() error {
	s.stop()
	if s.working.Wait(); s.last == nil {
		return nil
	}
	if s.last.leave(); s.passing && !s.clean {
		// A clean session takes the place of the one that the broker keeps, and ends with its connection.
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		if clean, err := connect(ctx, s.place, s.id, level3, true); err == nil {
			clean.leave()
		}
	}
	return nil
}
