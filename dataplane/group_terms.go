package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// terms is what the table says of a member that runs.
type terms struct {
	revision uint64
	stopped  bool
	// wording is its definition without the name and the values, which like members share.
	wording *pipeline.Definition
	values  string
}

// candidate is a member as the table has it, with what its definition came to.
type candidate struct {
	transport.Member
	parsed *pipeline.Member
	fault  error
}

func (g *group) candidates(listed []transport.Member) []candidate {
	definitions, candidates := make([]pipeline.Definition, len(listed)), make([]candidate, len(listed))
	for i := range listed {
		definitions[i] = listed[i].Definition
	}
	parsed, faults := g.parse(definitions)
	for i := range listed {
		candidates[i] = candidate{listed[i], parsed[i], faults[i]}
	}
	return candidates
}

// enter keeps a member's definition. wordings has, by their text, some that it may share.
func (m *membership) enter(each *member.Member, listed *transport.Member, wordings map[string]*pipeline.Definition) {
	if lacking := int(each.Slot) + 1 - len(m.terms); lacking > 0 {
		m.terms = append(m.terms, make([]terms, lacking)...)
	}
	wording := listed.Definition
	wording.Name, wording.Values = "", ""
	if known := wordings[wording.Text]; known == nil || known.File != wording.File || !known.Equal(wording) {
		wordings[wording.Text] = new(wording)
	}
	m.terms[each.Slot] = terms{revision: listed.Revision, wording: wordings[wording.Text], values: listed.Definition.Values}
}

func (m *membership) definitionOf(each *member.Member) pipeline.Definition {
	definition := *m.terms[each.Slot].wording
	definition.Name, definition.Values = each.Name, m.terms[each.Slot].values
	return definition
}

// listed returns the members that run as their table has them, and how often they have been changed.
func (j *Job) listed() (all []transport.Member, changes uint64) {
	j.group.lock.RLock()
	defer j.group.lock.RUnlock()
	for m := range j.group.table.All() {
		terms := &j.members.terms[m.Slot]
		each := transport.Member{
			Number: m.Number, Revision: terms.revision, Definition: j.members.definitionOf(m), Stopped: terms.stopped,
		}
		if l := j.members.lifts[m.Number]; l != nil {
			each.LiftTo = l.id
		}
		all = append(all, each)
	}
	return all, j.members.changes
}

// reterm follows the changes that leave definitions as they are, with which a revision of the table is in force.
func (c *coordinator) reterm(changed []transport.Member, revision uint64) {
	c.group.lock.Lock()
	defer c.group.lock.Unlock()
	for _, each := range changed {
		if m := c.group.table.Numbered(each.Number); m != nil {
			c.setTerms(m, each.Stopped, each.LiftTo)
			c.members.changes++
		}
	}
	c.members.revision = max(c.members.revision, revision)
}

func (c *coordinator) setTerms(m *member.Member, stopped bool, liftTo string) {
	members := c.members
	members.terms[m.Slot].stopped = stopped
	delete(members.sick, m.Number)
	if delete(members.lifts, m.Number); liftTo != "" {
		members.lifts[m.Number] = &lift{member: m, id: liftTo}
		c.hurry()
	}
	if members.output != nil {
		members.plug(m, members.holds(m))
	}
}

// holds reports whether a member's rows are kept back. One that is to leave can do so only once none is under way.
func (m *membership) holds(each *member.Member) bool {
	return m.terms[each.Slot].stopped || m.lifts[each.Number] != nil
}

// plug tells the sink where a member writes.
func (m *membership) plug(each *member.Member, held bool) {
	m.output.put(each.Number, each.Shape.Writes, each.Writes)
	m.output.Hold(each.Number, held)
}
