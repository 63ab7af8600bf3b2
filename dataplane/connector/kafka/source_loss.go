package kafka

import (
	"fmt"
	"slices"
	"time"
)

const (
	// lossGrace is how long the advice on a loss gives the user to start again, while retention goes on deleting.
	lossGrace = time.Hour
	// A reader is warned when less than one part in thinMargin of what a partition keeps lies behind it.
	thinMargin = 10
	// mostLosses is how many are told of.
	mostLosses = 100
)

// checkIdentity reports whether a partition is to be read from the topic with this id.
func (s *source) checkIdentity(p *partition, id [16]byte) bool {
	switch {
	case id == [16]byte{} || id == p.TopicID:
	case p.TopicID == [16]byte{}:
		p.TopicID = id
	case s.accepts(fmt.Sprintf("the topic %q has been deleted and made again, so what had not been read of it is gone", p.Topic)):
		p.TopicID = id
		p.rewind(0)
	default:
		return false
	}
	return true
}

// checkRange compares a partition's place with the offsets that its broker had after the moment asked.
func (s *source) checkRange(p *partition, start, end int64, asked time.Time) {
	shrinking := p.end >= 0 && start > p.start
	p.start = start
	p.threatened = (shrinking || p.threatened) && start <= p.Next && (p.Next-start)*thinMargin < end-start
	// A fetch may have got further while the survey was on its way, so only one that the broker refused shows a loss.
	refused := !p.outOfRange.IsZero() && p.outOfRange.Before(asked)
	switch {
	case refused && p.fetched < start:
		loss := fmt.Sprintf("%d messages of %s, from offset %d on, were deleted before they were read",
			start-p.fetched, p.name, p.fetched)
		if p.unpromised || s.accepts(loss) {
			p.push(nil, min(start, p.Limit))
		}
	case refused && p.fetched > end:
		if s.accepts(fmt.Sprintf("%s was read up to offset %d and now ends at %d, so it has lost messages or is a new topic",
			p.name, p.fetched, end)) {
			p.rewind(start)
		}
	}
}

// accepts fails the source for a loss, unless the user has accepted it.
func (s *source) accepts(loss string) bool {
	now := time.Now()
	if now.Before(s.place.AcceptLossUntil) {
		if len(s.losses) < mostLosses && !slices.Contains(s.losses, loss) {
			s.losses = append(s.losses, loss)
		}
		return true
	}
	if s.failure == nil {
		s.failure = fmt.Errorf("%s; to go on with what is left, add accept_loss_until: %s to the read and start it again",
			loss, now.Add(lossGrace).UTC().Format(time.RFC3339))
	}
	return false
}

// Warnings tells of messages that were lost or are about to be, and of a group that is not kept abreast.
// That is no trouble, which would halt scaling although messages flow.
func (s *source) Warnings() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	warnings := slices.Clone(s.losses)
	for _, topic := range s.place.Topics {
		if slices.ContainsFunc(s.partitions, func(p *partition) bool { return p.threatened && p.Topic == topic }) {
			warnings = append(warnings, fmt.Sprintf("retention is about to delete unread messages of %q; lengthen it", topic))
		}
	}
	if refusal := s.group.Trouble().Cause; refusal != nil {
		warnings = append(warnings, refusal.Error())
	}
	return warnings
}

// rewind starts a partition again whose offsets no longer mean what they did. A bounded read has no more to expect of it.
func (p *partition) rewind(start int64) {
	if p.Next, p.fetched = start, start; p.Limit != noLimit {
		p.Limit = start
	}
	p.queue, p.queuedBytes, p.start, p.end, p.unpromised, p.outOfRange = nil, 0, start, -1, true, time.Time{}
}
