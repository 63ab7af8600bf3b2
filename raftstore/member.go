package raftstore

import (
	"iter"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/transport"
)

// Member is a pipeline that runs in a group, whose Pipeline has the plan, the attempt and the checkpoint.
// One that the store has is shared: change only a copy.
type Member struct {
	Definition pipeline.Definition `json:"definition"`
	Labels     label.Set           `json:"labels,omitempty"`
	// Goal is that for its latency.
	Goal time.Duration `json:"goal,omitempty"`
	// Claims are as those of a Pipeline, and are its group's.
	Claims []string `json:"claims,omitempty"`
	// Group is a name.
	Group string `json:"group"`
	// Number is given by the store, and is never that of another member.
	Number uint64 `json:"number,omitempty"`
	// Changed is the store's Clock at its last change. A Batch compares it first.
	Changed uint64 `json:"changed,omitempty"`
	// Revision counts the definitions that it has had, and Starts how often it has been started again.
	Revision uint64 `json:"revision"`
	Starts   uint64 `json:"starts,omitempty"`
	Wanted   Wanted `json:"wanted"`
	// Held keeps its output back until its group is merged into the older one, which writes to the same place.
	Held bool `json:"held,omitempty"`
	// Successor is set while it is being lifted out, and takes its place at its group's next checkpoint.
	// An edit then goes to the successor alone.
	Successor *Pipeline `json:"successor,omitempty"`
	// Stays is empty unless it has come from another group, and either had rejects. See StaysUntil.
	Stays []Stay `json:"stays,omitempty"`
}

// Name returns that of the pipeline.
func (m *Member) Name() string { return m.Definition.Name }

// Latest returns the definition that the user gave it last.
func (m *Member) Latest() pipeline.Definition {
	if m.Successor != nil {
		return m.Successor.Definition
	}
	return m.Definition
}

// Census counts the members of a group.
type Census struct {
	// Members counts all, those that are stopped or being lifted out too.
	Members, Stopped, Lifting int
	// Revision is that of the group's table.
	Revision uint64
}

// Member returns the member of a name, in whichever group.
func (s *Store) Member(name string) (*Member, bool) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.member(name)
}

// Numbered returns the member of a number.
func (s *Store) Numbered(number uint64) (*Member, bool) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	member, exists := s.machine.numbered[number]
	return member, exists
}

// Members yields those of all groups whose names come after a name, in order. It holds up no write, and may see some.
func (s *Store) Members(after string) iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for page := s.machine.membersAfter(after); len(page) > 0; page = s.machine.membersAfter(page[len(page)-1].Name()) {
			for _, member := range page {
				if !yield(member) {
					return
				}
			}
		}
	}
}

func (m *machine) membersAfter(name string) []*Member {
	const pageMembers = 256
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	page := make([]*Member, 0, pageMembers)
	m.members.AscendGreaterOrEqual(named(name+"\x00"), func(member *Member) bool {
		page = append(page, member)
		return len(page) < pageMembers
	})
	return page
}

// MembersOf returns those of the group of a name, in the order of their last changes.
func (s *Store) MembersOf(group string) (members []*Member) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	s.machine.table(group).changes.Ascend(func(member *Member) bool {
		if member.Wanted != WantDeleted {
			members = append(members, member)
		}
		return true
	})
	return members
}

// Census returns that of the group of a name.
func (s *Store) Census(group string) Census {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	if table := s.machine.groups[group]; table != nil {
		return table.Census
	}
	return Census{}
}

// Clock rises with every change to a member.
func (s *Store) Clock() uint64 {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Clock
}

// ReadTable returns the changes to a group's members after a revision, as many as hold about so many bytes of text.
// Whoever reads on until there are no more has the table as some batch left it.
func (s *Store) ReadTable(cursor transport.TableCursor, bytes int) (page transport.TablePage) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	record, current := s.machine.attempt(cursor.Job)
	if page.Revision, page.Stale = cursor.After, !current || record.Began != record.Revision; page.Stale {
		return page
	}
	s.machine.table(record.Definition.Name).changes.AscendGreaterOrEqual(&Member{Changed: cursor.After + 1}, func(m *Member) bool {
		if page.More = bytes <= 0; page.More {
			return false
		}
		if page.Revision, bytes = m.Changed, bytes-m.bytes(); m.Wanted == WantDeleted {
			page.Removed = append(page.Removed, m.Number)
		} else {
			page.Members = append(page.Members, m.forJob())
		}
		return true
	})
	return page
}

func (m *Member) forJob() transport.Member {
	member := transport.Member{
		Number: m.Number, Revision: m.Revision, Starts: m.Starts, Definition: m.Definition,
		Stopped: m.Wanted == WantStopped || m.Held,
	}
	if m.Successor != nil {
		member.LiftTo = m.Successor.ID
	}
	return member
}

// bytes is about what it takes to send.
func (m *Member) bytes() int { return recordBytes + len(m.Definition.Text) + len(m.Definition.Values) }
