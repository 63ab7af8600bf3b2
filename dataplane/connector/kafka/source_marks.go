package kafka

import (
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// Marks implements connector.Meeter. They are offsets.
func (s *source) Marks() connector.Marks {
	s.lock.Lock()
	defer s.lock.Unlock()
	marks := connector.Marks{}
	for _, p := range s.partitions {
		marks[p.name] = p.Next
	}
	return marks
}

// ReadUntil implements connector.Meeter.
func (s *source) ReadUntil(limit connector.Marks) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.limit = limit
	threads.Wake(s.changed)
}

// isAtLimit reports whether the next message of a partition lies beyond the limit.
func (s *source) isAtLimit(p *partition) bool { return s.limit != nil && p.Next >= s.limit[p.name] }

// allowance returns how many of a partition's first parcel may be read.
func (s *source) allowance(p *partition) (messages int) {
	if s.limit == nil {
		return p.queue[0].Lines
	}
	limit := s.limit[p.name]
	for message := range connector.Messages(p.queue[0].Text) {
		if message.Offset >= limit {
			break
		}
		messages++
	}
	return messages
}
