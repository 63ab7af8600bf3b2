package mqtt

import (
	"slices"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/match"
)

// retainedPatience is how long after a subscription, or the last retained message, more of those are expected.
const retainedPatience = 5 * time.Second

// retention says whom a retained message is for. A broker sends those after each subscription, and does not say for which.
type retention struct {
	// heard has the topics of a new session's messages so far, and is nil for one that is old.
	heard map[string]bool
	// joiners wait for the retained messages of their filters. It is nil if none do.
	joiners *match.Topics[*joiners]
	// until is when no more are expected.
	until   time.Time
	matches []*joiners
}

// joiners are members that took up a filter together.
type joiners struct {
	members []uint64
	// served has the topics that they have been given.
	served  map[string]bool
	earlier *joiners
}

func (r *retention) prolong() { r.until = time.Now().Add(retainedPatience) }

// forget lets go of those who have waited long enough.
func (r *retention) forget() {
	if time.Now().After(r.until) {
		*r = retention{}
	}
}

// expect takes on some joiners, and reports whether anybody waits for the filter's retained messages.
func (r *retention) expect(filter string, members []uint64) bool {
	var waiting *joiners
	if r.joiners != nil {
		waiting, _ = r.joiners.Get(filter)
	}
	if len(members) > 0 {
		if waiting = (&joiners{members: members, earlier: waiting}); r.joiners == nil {
			r.joiners = new(match.Topics[*joiners])
		}
		r.joiners.Put(filter, waiting)
	}
	return waiting != nil || r.heard != nil
}

// claim reports whether a message is for anybody, and returns the members if it is not for all that its topic concerns.
// Those who hear a topic as it is published are not given its retained message any more, since that may be the same one.
func (r *retention) claim(message *packets.PublishPacket) (only connector.Audience, wanted bool) {
	first := r.heard != nil && !r.heard[message.TopicName]
	if first {
		r.heard[message.TopicName] = true
	}
	members := r.serve(message.TopicName)
	if !message.Retain {
		return "", true
	}
	if r.prolong(); first || len(members) == 0 {
		// A duplicate is one that was never acknowledged.
		return "", first || message.Dup
	}
	slices.Sort(members)
	return connector.AudienceOf(slices.Compact(members)), true
}

// serve returns the joiners that match a topic and have not had it.
func (r *retention) serve(topic string) (members []uint64) {
	if r.joiners == nil {
		return nil
	}
	r.matches = r.joiners.AppendMatches(r.matches[:0], []byte(topic))
	for _, latest := range r.matches {
		for j := latest; j != nil && !j.served[topic]; j = j.earlier {
			if members = append(members, j.members...); j.served == nil {
				j.served = map[string]bool{}
			}
			j.served[topic] = true
		}
	}
	return members
}
