package mqtt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// reviewInterval is how often refused filters are asked for again, and joiners that have waited long enough forgotten.
const reviewInterval = retainedPatience

// subscribe passes on the messages of one session. It returns nil if that lasted, so that the next follows with no pause.
func (s *source) subscribe(ctx context.Context) error {
	defer s.topics.rest(true)
	if err := s.check(ctx, s.place); err != nil {
		return err
	}
	from, err := s.connect(ctx)
	if s.wasConnected = err == nil; err != nil {
		return err
	}
	began, sub := time.Now(), newSubscriber(from, s.topics, s.place.QoS, s.shared)
	if s.last, err = from, s.listen(ctx, sub); ctx.Err() != nil {
		return ctx.Err()
	}
	if sub.end(); time.Since(began) > answerTimeout*2 {
		return nil
	}
	return err
}

// connect falls back to 3.1.1 only for a broker that was reached, since a session may not outlive a change of version.
func (s *source) connect(ctx context.Context) (*session, error) {
	from, err := connect(ctx, s.place, s.id, s.level, s.clean)
	if failure, ok := errors.AsType[*net.OpError](err); err == nil || s.level == level3 || ok && failure.Op == "dial" {
		return from, err
	}
	return connect(ctx, s.place, s.id, level3, false)
}

func (s *source) listen(ctx context.Context, sub *subscriber) error {
	if !sub.resumed && s.shared {
		s.retention = retention{heard: map[string]bool{}}
	}
	if s.follow(sub, true); len(sub.wishes) == 0 {
		s.Note(nil)
	}
	reviews := time.NewTicker(reviewInterval)
	defer reviews.Stop()
	for err := error(nil); ; {
		if err == nil {
			err = sub.ask()
		}
		if err != nil {
			return err
		}
		if resting := sub.open == 0; resting && !sub.resting {
			s.topics.rest(false)
		}
		sub.resting = sub.open == 0
		select {
		case packet := <-sub.inbox:
			err = s.take(ctx, sub, packet)
		case <-s.topics.changed:
			s.follow(sub, false)
		case <-reviews.C:
			s.review(sub)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
}

// follow makes wishes of the changes in the topics or, for the start of a session, of all.
func (s *source) follow(sub *subscriber, all bool) {
	var coming, going []wish
	s.topics.take(all, func(filter string, joiners []uint64, wanted bool) {
		// A new session brings all members their retained messages.
		if all && !sub.resumed || !wanted {
			joiners = nil
		}
		if retained := !s.shared || s.retention.expect(filter, joiners); wanted {
			coming = append(coming, wish{filter: filter, wanted: true, retained: retained})
		} else {
			going = append(going, wish{filter: filter})
		}
	})
	// A filter that goes may be all that brings the messages of one that comes, until the broker has that.
	changes := slices.Concat(coming, going)
	sub.wishes = append(append(sub.wishes, sub.cover.uncover(changes)...), changes...)
	s.retention.prolong()
	sub.resting = false
}

func (s *source) review(sub *subscriber) {
	if sub.open > 0 || len(sub.inbox) > 0 {
		return
	}
	s.retention.forget()
	for _, filter := range s.topics.refusedFilters() {
		sub.wishes = append(sub.wishes, wish{filter: filter, wanted: true})
	}
}

func (s *source) take(ctx context.Context, sub *subscriber, packet packets.ControlPacket) error {
	defer sub.room.Release(payloadBytes(packet))
	switch packet := packet.(type) {
	case nil:
		return sub.failure
	case *packets.UnsubackPacket:
		sub.settle(packet.MessageID)
	case *packets.SubackPacket:
		if err := sub.granted(packet); err != nil {
			return err
		} else if !s.shared && len(s.topics.refusedFilters()) > 0 {
			return fmt.Errorf("it %w", errRefused(s.place.Filter))
		}
		s.retention.prolong()
		s.Note(nil)
	case *packets.PublishPacket:
		s.deliver(ctx, sub, packet, nil)
	case *identified:
		s.deliver(ctx, sub, &packet.PublishPacket, packet.ids)
	}
	return nil
}

// isOutside reports whether a filter cannot have brought a topic.
// Brokers give "$" meanings of their own, and some take "." for "/".
func isOutside(filter, topic string) bool {
	filter = unshared(filter)
	return !strings.ContainsAny(filter, "$.") && !connector.TopicMatches(filter, topic)
}

// deliver works out whom a message is for, and passes it on.
func (s *source) deliver(ctx context.Context, sub *subscriber, message *packets.PublishPacket, ids []uint64) {
	next := delivery{PublishPacket: message, from: sub.session}
	if s.shared {
		only, wanted := s.retention.claim(message)
		next.only, next.unwanted = only, sub.isCopy(message, ids) || !wanted
	} else {
		// Subscribing again brings the retained messages again. A duplicate is one that was never acknowledged.
		next.unwanted = message.Retain && sub.resumed && !message.Dup
		next.stray = sub.resumed && s.place.ClientID != "" && isOutside(s.place.Filter, message.TopicName)
	}
	if s.room.Acquire(ctx, next.weight()) != nil {
		return
	}
	select {
	case s.deliveries <- next:
	case <-ctx.Done():
	}
}
