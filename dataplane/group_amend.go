package dataplane

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// seatsAtOnce is how many members are changed while records wait, and how many another worker is told of in one order.
const seatsAtOnce = 2000

// Amend changes a group's members while it runs, and returns once that is in force. Each member
// takes a record either as it was before or as it is after. It does nothing to a job that has ended.
func (j *Job) Amend(ctx context.Context, changes transport.Table) error {
	var edited, retermed []transport.Member
	j.group.lock.RLock()
	for _, each := range changes.Members {
		if m := j.group.table.Numbered(each.Number); m != nil && j.members.terms[m.Slot].revision == each.Revision {
			retermed = append(retermed, each)
		} else {
			edited = append(edited, each)
		}
	}
	j.group.lock.RUnlock()
	var steps []func(*amendment)
	for some := range slices.Chunk(changes.Removed, seatsAtOnce) {
		steps = append(steps, func(a *amendment) { a.dismiss(some) })
	}
	for some := range slices.Chunk(j.group.candidates(edited), seatsAtOnce) {
		steps = append(steps, func(a *amendment) { a.admit(some) })
	}
	for ; len(steps) > 1; steps = steps[1:] {
		began := time.Now()
		if err := j.onLoan(ctx, func(c *coordinator) error { return c.amendLive(steps[0]) }); err != nil {
			return err
		}
		// Records get as long as the step took, so that none waits behind two.
		if err := sleep.For(ctx, min(time.Since(began), longestRest)); err != nil {
			return err
		}
	}
	defer j.awaitTopics(ctx)
	return j.onLoan(ctx, func(c *coordinator) (err error) {
		if len(steps) > 0 {
			err = c.amendLive(steps[0])
		}
		c.reterm(retermed, changes.Revision)
		return err
	})
}

// onLoan has the coordinator do something, unless the job has ended. If that fails, so does the job.
func (j *Job) onLoan(ctx context.Context, work func(*coordinator) error) error {
	c, giveBack, err := j.borrow(ctx)
	if c != nil {
		defer giveBack()
		err = work(c)
		c.check(err)
	}
	return err
}

// amendLive brings all records that are on their way to their ends, and makes a change before the next is dealt.
func (c *coordinator) amendLive(change func(*amendment)) error {
	source := c.group.read.source
	source.dealing.Lock()
	defer source.dealing.Unlock()
	defer source.pacemaker.Nudge() // A new clock may need the reader to look more often.
	if err := c.traverse(c.survey(time.Now())); err != nil {
		return err
	}
	return c.amend(change)
}

// amendment is one change of a group's members on the lead.
type amendment struct {
	*member.Amendment
	lead *coordinator
	// told is what the other workers have to do alike.
	told reseating
	// wordings has, by their text, those that have been entered.
	wordings map[string]*pipeline.Definition
}

// amend changes the members on all workers. No record may be on its way.
func (c *coordinator) amend(change func(*amendment)) error {
	a := &amendment{Amendment: c.members.book.Amend(), lead: c, wordings: map[string]*pipeline.Definition{}}
	c.group.lock.Lock()
	c.members.changes++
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
func (c *coordinator) enrol(next *roster.Roster) error {
	newcomers := maps.Clone(next.Workers)
	maps.DeleteFunc(newcomers, func(name string, _ transport.Worker) bool {
		return name == c.worker || c.roster != nil && c.roster.Workers[name].Name != ""
	})
	if c.group == nil || len(newcomers) == 0 {
		return nil
	}
	var all reseating
	for m := range c.group.table.All() {
		all.Seats, all.Definitions = append(all.Seats, m.Seat()), append(all.Definitions, c.members.definitionOf(m))
	}
	return c.tell(newcomers, &all)
}

func (a *amendment) dismiss(removed []uint64) {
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
}

func (a *amendment) admit(candidates []candidate) {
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
	a.lead.members.enter(m, &c.Member, a.wordings)
	a.lead.setTerms(m, c.Stopped, c.LiftTo)
}

func (a *amendment) remove(m *member.Member) {
	a.Remove(m)
	a.told.Removed, a.lead.members.terms[m.Slot] = append(a.told.Removed, m.Slot), terms{}
	delete(a.lead.members.lifts, m.Number)
}

func (c *coordinator) unsubscribe(m *member.Member) {
	if m.Topic != "" {
		c.topics.Remove(m.Topic)
	}
}
