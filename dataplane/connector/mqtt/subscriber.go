package mqtt

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/zeebo/xxh3"
)

const (
	// subscriptionRefused is the least return code of a subscription that the broker does not grant.
	subscriptionRefused = 0x80
	// A request has at most requestFilters, which hosted brokers take, and mostAsked filters wait for an answer at a time.
	requestFilters, mostAsked = 8, 512
	// exactID is the id of all filters without wildcards, of which no two match one topic. mostID is the protocol's limit.
	exactID, mostID = 1, 1<<28 - 1
)

// wish is a change in the subscriptions.
type wish struct {
	filter string
	// wanted is false for a filter that is to go. retained asks for its retained messages.
	wanted, retained bool
}

// subscriber keeps the subscriptions of one session abreast of the topics.
type subscriber struct {
	*session
	topics *Topics
	qos    byte
	// wishes are yet to be sent. asked has those that await an answer, by the id of their packet, and open counts them.
	wishes []wish
	asked  map[uint16][]wish
	open   int
	lastID uint16
	// numbered says that subscriptions have ids, by which the copies of a message are known. A group without them has a cover.
	numbered bool
	cover    *cover
	// resting says that the topics have been told that nothing is open.
	resting bool

	// last is the latest message, and served the subscriptions for which it has come.
	last   *packets.PublishPacket
	served []uint64
}

func newSubscriber(from *session, topics *Topics, qos byte, shared bool) *subscriber {
	s := &subscriber{session: from, topics: topics, qos: qos, asked: map[uint16][]wish{}, numbered: shared && from.takesIDs}
	if shared && !from.takesIDs {
		s.cover = &cover{wider: map[string]string{}}
	}
	return s
}

// idOf is the same in every process, since a broker keeps it with the session.
func idOf(filter string) uint64 {
	if !isWild(filter) {
		return exactID
	}
	return exactID + 1 + xxh3.HashString(filter)%(mostID-exactID)
}

// ask sends as many wishes as may be open. It goes in small steps, so that the retained messages never flood the broker's queue.
func (s *subscriber) ask() error {
	if s.cover != nil && s.cover.stale && s.open+len(s.wishes) == 0 {
		s.wishes = s.cover.thin(s.topics.grantedFilters())
	}
	if len(s.wishes) == 0 || s.open > mostAsked/2 {
		return nil
	}
	defer s.flush()
	for len(s.wishes) > 0 && s.open < mostAsked {
		first, count := s.wishes[0], 1
		for count < min(len(s.wishes), requestFilters) &&
			s.wishes[count].wanted == first.wanted && (!s.numbered || idOf(s.wishes[count].filter) == idOf(first.filter)) {
			count++
		}
		s.lastID = s.lastID%math.MaxUint16 + 1
		s.asked[s.lastID], s.wishes, s.open = s.wishes[:count], s.wishes[count:], s.open+count
		if err := s.send(s.request(s.asked[s.lastID])); err != nil {
			return err
		}
	}
	return nil
}

func (s *subscriber) request(wishes []wish) outgoing {
	if s.level == level5 {
		return requestOf(s.lastID, wishes, s.qos, s.numbered)
	}
	var filters []string
	for _, w := range wishes {
		filters = append(filters, w.filter)
	}
	head := packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1}
	if !wishes[0].wanted {
		head.MessageType = packets.Unsubscribe
		return &packets.UnsubscribePacket{FixedHeader: head, MessageID: s.lastID, Topics: filters}
	}
	qualities := bytes.Repeat([]byte{s.qos}, len(filters))
	return &packets.SubscribePacket{FixedHeader: head, MessageID: s.lastID, Topics: filters, Qoss: qualities}
}

// settle takes the answer to a request, and returns its wishes.
func (s *subscriber) settle(id uint16) []wish {
	wishes := s.asked[id]
	delete(s.asked, id)
	s.open, s.last = s.open-len(wishes), nil
	return wishes
}

func (s *subscriber) granted(answer *packets.SubackPacket) error {
	wishes := s.settle(answer.MessageID)
	if len(answer.ReturnCodes) != len(wishes) {
		return errors.New("its answer to a subscription does not fit the request")
	}
	for i, w := range wishes {
		refused := answer.ReturnCodes[i] >= subscriptionRefused
		if s.topics.note(w.filter, refused); !refused && s.cover != nil {
			s.cover.stale = true
		}
	}
	return nil
}

// end leaves to the next session the filters that were to go. It subscribes to all others anyway.
func (s *subscriber) end() {
	s.session.end()
	for _, wishes := range s.asked {
		s.topics.putBack(wishes)
	}
	s.topics.putBack(s.wishes)
}

// isCopy reports whether a message is the last one again, for another filter that matches it.
// One that was really sent twice comes again for the same subscription.
func (s *subscriber) isCopy(message *packets.PublishPacket, ids []uint64) bool {
	again := len(ids) > 0 && s.last != nil && !message.Retain && !s.last.Retain && message.TopicName == s.last.TopicName &&
		bytes.Equal(message.Payload, s.last.Payload) &&
		!slices.ContainsFunc(ids, func(id uint64) bool { return slices.Contains(s.served, id) })
	if !again {
		s.served = s.served[:0]
	}
	s.last, s.served = message, append(s.served, ids...)
	return again
}
