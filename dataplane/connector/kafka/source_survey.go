package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	surveyInterval = 500 * time.Millisecond
	surveyTimeout  = 10 * time.Second
)

// survey is what the brokers said of the topics. It lacks the offsets of partitions whose leaders did not answer.
type survey struct {
	began        time.Time
	topics       kadm.TopicDetails
	starts, ends kadm.ListedOffsets
}

func (s *source) keepSurveying() {
	for s.surveys.Insist(s.running, s.survey) == nil {
		if sleep.For(s.running, surveyInterval) != nil {
			return
		}
	}
}

// survey finds new partitions, their leaders, their ends and any loss.
func (s *source) survey() error {
	ctx, cancel := context.WithTimeout(s.running, surveyTimeout)
	defer cancel()
	found := survey{began: time.Now()}
	var err error
	if found.topics, err = s.admin.ListTopicsWithInternal(ctx, s.place.Topics...); err != nil {
		return err
	}
	for _, topic := range found.topics.Sorted() {
		if topic.Err != nil {
			return topicError(topic.Topic, topic.Err)
		}
	}
	var startsErr, endsErr error
	found.starts, startsErr = s.admin.ListStartOffsets(ctx, s.place.Topics...)
	found.ends, endsErr = s.admin.ListCommittedOffsets(ctx, s.place.Topics...)

	// Only this goroutine adds partitions.
	if len(s.partitions) == 0 {
		if err = cmp.Or(startsErr, endsErr); err == nil {
			err = s.startAfresh(ctx, &found)
		}
		if err != nil {
			return err
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	defer threads.Wake(s.changed)
	s.discover(&found)
	for _, p := range s.partitions {
		s.update(p, &found)
	}
	return nil
}

func topicError(topic string, err error) error {
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return fmt.Errorf("the topic %q does not exist; create it, or correct its name", topic)
	}
	return fmt.Errorf("the topic %q: %w", topic, err)
}

// discover adds the partitions that have been made since the first start. All their messages are new.
func (s *source) discover(found *survey) {
	known := map[string]int{}
	for _, p := range s.partitions {
		known[p.Topic]++
	}
	for _, topic := range found.topics.Sorted() {
		for number := known[topic.Topic]; number < len(topic.Partitions) && !s.place.Bounded; number++ {
			s.add(bookmark{Topic: topic.Topic, Number: int32(number), TopicID: topic.ID, Limit: noLimit})
		}
	}
}

func (s *source) update(p *partition, found *survey) {
	topic := found.topics[p.Topic]
	if !s.checkIdentity(p, topic.ID) {
		return
	}
	detail, exists := topic.Partitions[p.Number]
	if !exists {
		// The topic has been made again, with fewer partitions.
		if p.leader, p.trouble = noLeader, (connector.Trouble{}); !p.idle && len(p.queue) == 0 {
			s.news = append(s.news, p.news(connector.Idle))
		}
		return
	}
	if p.leader, p.leaderEpoch = detail.Leader, detail.LeaderEpoch; p.leader < 0 {
		p.fail(errors.New("it has no leader"))
		return
	}
	if s.fetchers[p.leader] == nil {
		unpacker, err := s.newUnpacker()
		if err != nil {
			p.fail(err)
			return
		}
		f := &fetcher{source: s, broker: p.leader, wanted: make(chan struct{}, 1), unpacker: unpacker}
		s.fetchers[p.leader] = f
		s.working.Go(f.run)
	}
	start, end := offsetOf(found.starts, p.Topic, p.Number), offsetOf(found.ends, p.Topic, p.Number)
	if start >= 0 && end >= 0 {
		s.checkRange(p, start, end, found.began)
		s.arrived += p.extend(end)
		if s.place.Bounded && p.Limit == noLimit {
			p.Limit = end // An edit has given the read an end.
		}
	}
}

// offsetOf returns -1 for an offset that was not told.
func offsetOf(listed kadm.ListedOffsets, topic string, number int32) int64 {
	if told, ok := listed.Lookup(topic, number); ok && told.Err == nil {
		return told.Offset
	}
	return -1
}
