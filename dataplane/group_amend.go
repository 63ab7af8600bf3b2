package dataplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// seatsAtOnce is how many members another worker is told of in one order.
const seatsAtOnce = 10_000

// candidate is a member as the table has it, with what its definition came to.
type candidate struct {
	transport.Member
	parsed *pipeline.Member
	fault  error
}

func (g *group) candidates(terms []transport.Member) []candidate {
	definitions, candidates := make([]pipeline.Definition, len(terms)), make([]candidate, len(terms))
	for i := range terms {
		definitions[i] = terms[i].Definition
	}
	parsed, faults := g.parse(definitions)
	for i := range terms {
		candidates[i] = candidate{terms[i], parsed[i], faults[i]}
	}
	return candidates
}

// Amend changes a group's members while it runs, and returns once that is in force. Every record is
// taken either by the members before or by those after. It does nothing to a job that has ended.
func (j *Job) Amend(ctx context.Context, changes transport.Table) error {
	var edited, retermed []transport.Member
	j.group.lock.RLock()
	for _, terms := range changes.Members {
		if m := j.group.table.Numbered(terms.Number); m != nil && j.members.terms[m.Slot].Revision == terms.Revision {
			retermed = append(retermed, terms)
		} else {
			edited = append(edited, terms)
		}
	}
	j.group.lock.RUnlock()
	candidates := j.group.candidates(edited)
	c, giveBack, err := j.borrow(ctx)
	if c == nil {
		return err
	}
	defer giveBack()
	if len(candidates)+len(changes.Removed) > 0 {
		err = c.stilled(func() error { return c.amend(func(a *amendment) { a.follow(changes.Removed, candidates) }) })
	}
	c.group.lock.Lock()
	defer c.group.lock.Unlock()
	for _, terms := range retermed {
		if m := c.group.table.Numbered(terms.Number); m != nil {
			c.setTerms(m, terms)
		}
	}
	c.members.revision = max(c.members.revision, changes.Revision)
	c.check(err)
	return err
}

// stilled does something while no record is on its way.
func (c *coordinator) stilled(work func() error) error {
	source := c.group.read.source
	source.dealing.Lock()
	defer source.dealing.Unlock()
	if err := c.traverse(c.survey(time.Now())); err != nil {
		return err
	}
	return work()
}

// amendment is one change of a group's members on the lead.
type amendment struct {
	*member.Amendment
	lead *coordinator
	// told is what the other workers have to do alike.
	told reseating
}

// amend changes the members on all workers. No record may be on its way.
func (c *coordinator) amend(change func(*amendment)) error {
	a := &amendment{Amendment: c.members.book.Amend(), lead: c}
	c.group.lock.Lock()
	c.members.clocks.with(func(*member.Dials) { change(a) })
	c.group.lock.Unlock()
	c.members.schedule(c.progress[c.group.keyed.index], time.Now())
	if c.roster == nil {
		return nil
	}
	others := maps.Clone(c.roster.Workers)
	delete(others, c.worker)
	return errors.Join(c.tell(others, &a.told), c.refit(c.running, &a.Refit))
}

// tell has some workers change their tables.
func (c *coordinator) tell(workers map[string]transport.Worker, all *reseating) error {
	for from := 0; len(workers) > 0 && (from == 0 || from < len(all.Seats)); from += seatsAtOnce {
		to := min(from+seatsAtOnce, len(all.Seats))
		some := &reseating{Seats: all.Seats[from:to], Definitions: all.Definitions[from:to]}
		if from == 0 {
			some.Removed = all.Removed
		}
		if _, err := reseatOrder().toAll(c.running, c.part, workers, some); err != nil {
			return err
		}
	}
	return nil
}

// enrol gives the whole table to those workers of a roster that are new to the job.
func (c *coordinator) enrol(next *roster) error {
	newcomers := maps.Clone(next.Workers)
	maps.DeleteFunc(newcomers, func(name string, _ transport.Worker) bool {
		return name == c.worker || c.roster != nil && c.roster.Workers[name].Name != ""
	})
	if c.group == nil || len(newcomers) == 0 {
		return nil
	}
	var all reseating
	for m := range c.group.table.All() {
		all.Seats, all.Definitions = append(all.Seats, m.Seat()), append(all.Definitions, c.members.terms[m.Slot].Definition)
	}
	return c.tell(newcomers, &all)
}

// follow makes the changes of a table.
func (a *amendment) follow(removed []uint64, candidates []candidate) {
	members := a.lead.members
	for _, number := range removed {
		if m := a.Numbered(number); m != nil {
			a.remove(m)
			a.lead.unsubscribe(m)
			members.output.Remove(number)
		}
		delete(members.sick, number)
		delete(members.lifted, number)
	}
	for i := range candidates {
		if c := &candidates[i]; a.admits(c) {
			earlier := a.Numbered(c.Number)
			m := a.Put(c.Number, c.parsed)
			if a.seated(m, c, earlier == nil || earlier.Topic != m.Topic); earlier != nil {
				a.lead.unsubscribe(earlier)
			}
		}
	}
}

// admits reports whether a candidate is to run. An edit that does not leaves the member as it was, and sick.
func (a *amendment) admits(c *candidate) bool {
	members := a.lead.members
	if c.fault != nil {
		members.sick[c.Number] = pipeline.SickMember{
			Number: c.Number, Name: c.Definition.Name, Cause: c.fault.Error(), Since: time.Now(), Failed: true,
		}
	}
	return c.fault == nil && !members.lifted[c.Number]
}

// seated connects a member that has been put in the table. fresh says that it has not heard its topic before.
func (a *amendment) seated(m *member.Member, c *candidate, fresh bool) {
	if a.lead.host != nil && a.lead.roster != nil {
		a.told.Seats, a.told.Definitions = append(a.told.Seats, m.Seat()), append(a.told.Definitions, c.Definition)
	}
	if m.Topic != "" {
		a.lead.topics.Add(m.Topic, m.Number, fresh)
	}
	a.lead.setTerms(m, c.Member)
}

func (a *amendment) remove(m *member.Member) {
	a.Remove(m)
	a.told.Removed, a.lead.members.terms[m.Slot] = append(a.told.Removed, m.Slot), transport.Member{}
	delete(a.lead.members.lifts, m.Number)
}

func (c *coordinator) unsubscribe(m *member.Member) {
	if m.Topic != "" {
		c.topics.Remove(m.Topic)
	}
}

// setTerms follows what the table says of a member beside its definition.
func (c *coordinator) setTerms(m *member.Member, terms transport.Member) {
	members := c.members
	if lacking := int(m.Slot) + 1 - len(members.terms); lacking > 0 {
		members.terms = append(members.terms, make([]transport.Member, lacking)...)
	}
	members.terms[m.Slot] = terms
	delete(members.sick, m.Number)
	if delete(members.lifts, m.Number); terms.LiftTo != "" {
		members.lifts[m.Number] = terms.LiftTo
		c.hurry()
	}
	if members.output != nil {
		members.plug(m, terms.Stopped)
	}
}

// plug tells the sink where a member writes.
func (m *membership) plug(each *member.Member, stopped bool) {
	m.output.put(each.Number, each.Shape.Writes, each.Writes)
	m.output.Hold(each.Number, stopped)
}

// seatAll fills the table at the start, with each member where the checkpoint has it.
func (c *coordinator) seatAll(table *transport.Table, from *manifest) error {
	pasts, err := from.Group.pasts(c.running, c.store)
	if err != nil {
		return err
	}
	candidates := c.group.candidates(table.Members)
	if at := slices.IndexFunc(candidates, func(c candidate) bool { return c.fault != nil && len(pasts[c.Number].States) > 0 }); at >= 0 {
		return fmt.Errorf("pipeline %s would lose its state: %w; mend or delete it", candidates[at].Definition.Name, candidates[at].fault)
	}
	c.members.revision = table.Revision
	if from.Group != nil {
		c.members.ledger, c.members.book.Generation = from.Group.Ledger, from.Group.Generation
	}
	return c.amend(func(a *amendment) {
		for _, resumes := range []bool{true, false} {
			for i := range candidates {
				each := &candidates[i]
				if past, known := pasts[each.Number]; known == resumes && a.admits(each) {
					a.seated(a.Resume(each.Number, each.parsed, past), each, past.Topic != each.parsed.Topic)
				}
			}
		}
	})
}

// connectMembers opens the group's sink, and has its source keep the members' time.
func (j *Job) connectMembers(from *manifest, options Options) (err error) {
	const key = "members"
	members := j.members
	if members.output, err = j.openShared(j.resume(from.Sinks[key]), options); err != nil {
		return err
	}
	for m := range j.group.table.All() {
		members.plug(m, members.terms[m.Slot].Stopped)
	}
	j.sinks, j.group.read.source.timeline = append(j.sinks, newSink(j.group.sink, key, key, members.output)), members.clocks
	return nil
}
