package dataplane

import (
	"fmt"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/transport"
)

// seatAll fills the table at the start, with each member where the checkpoint has it.
func (c *coordinator) seatAll(table *transport.Table, from *checkpoint.Manifest) error {
	pasts, err := from.Group.Pasts(c.running, c.store)
	if err != nil {
		return err
	}
	candidates := c.group.candidates(table.Members)
	for _, each := range candidates {
		if each.fault != nil && len(pasts[each.Number].States) > 0 {
			return fmt.Errorf("pipeline %s would lose its state: %w; mend or delete it", each.Definition.Name, each.fault)
		}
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
func (j *Job) connectMembers(from *checkpoint.Manifest, options Options) (err error) {
	members := j.members
	if members.output, err = j.openShared(j.resume(from.Sinks[membersKey]), options); err != nil {
		return err
	}
	for m := range j.group.table.All() {
		members.plug(m, members.holds(m))
	}
	j.sinks = append(j.sinks, newSink(j.group.sink, membersKey, membersKey, members.output))
	j.group.read.source.timeline = members.clocks
	return nil
}
