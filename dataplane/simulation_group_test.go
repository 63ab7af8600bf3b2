package dataplane

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// simGroup has members that stay, whose rows are checked, and the definitions of others that come and go beside them.
type simGroup struct {
	members  []transport.Member
	visitors []pipeline.Definition
	// catalogue serves all parts, since parsing would take most of a schedule's time.
	catalogue *pipeline.Catalogue
}

func newSimGroup(t *testing.T, kinds ...simKind) simCase {
	t.Helper()
	group, source, all := &simGroup{catalogue: pipeline.NewCatalogue()}, "", []simWrite(nil)
	for i, kind := range kinds {
		number := uint64(i + 1)
		definition, writes := kind.define(t, fmt.Sprint("member", number), "")
		for index, write := range writes {
			write.sink = memberSink(number, uint16(index))
			all = append(all, write)
		}
		visitor, _ := kind.define(t, fmt.Sprint("visitor", number), "")
		group.members = append(group.members, transport.Member{Number: number, Revision: 1, Definition: definition})
		group.visitors, source = append(group.visitors, visitor), source+definition.Text+"\n"
	}
	made := newSimCase(t, pipeline.GroupDefinition("@group", group.members[0].Definition), all)
	made.source, made.group = source, group
	return made
}

func memberSink(number uint64, write uint16) string {
	return fmt.Sprintf("write %d of member %d", write, number)
}

// amend has a visitor come or go, or gives a member a new revision that is to keep its state.
func (s *simulation) amend() {
	group, at := s.twin.group, s.random.IntN(len(s.table.Members))
	changes, members := transport.Table{Revision: s.table.Revision + 1}, slices.Clone(s.table.Members)
	switch visits := slices.IndexFunc(members, func(m transport.Member) bool { return m.Number > uint64(len(group.members)) }); {
	case s.random.IntN(3) == 0:
		members[at].Revision++
		changes.Members = []transport.Member{members[at]}
	case visits >= 0:
		changes.Removed = []uint64{members[visits].Number}
		members = slices.Delete(members, visits, visits+1)
	default:
		number := uint64(len(group.members)) + changes.Revision
		changes.Members = []transport.Member{{Number: number, Revision: 1, Definition: oneOf(s.random, group.visitors...)}}
		members = slices.Insert(members, at, changes.Members...)
	}
	s.table = &transport.Table{Revision: changes.Revision, Members: members}
	s.attempt.ask(func(c *coordinator) { // This takes the place of Job.Amend.
		s.note("amendments", changes.Revision)
		c.check(c.amendLive(func(a *amendment) {
			a.dismiss(changes.Removed)
			a.admit(c.group.candidates(changes.Members))
		}))
		c.reterm(nil, changes.Revision)
	})
}

// connectGroup leaves the depot without rows, since it delivers them on goroutines of its own. They go to one sink instead.
func (s *simulation) connectGroup(job *Job, from *checkpoint.Manifest) error {
	err := job.connectMembers(new(checkpoint.Manifest), Options{})
	if err == nil {
		job.group.sink.sink.output = s.openSink(membersKey, job.id.Attempt, string(from.Sinks[membersKey]))
	}
	return err
}

// checkGroup sorts what was published by member and write, and holds each member's counts to the input.
func (s *simulation) checkGroup() {
	for frames := bytes.NewBuffer(s.output(membersKey).published); frames.Len() > 0; {
		var head struct {
			Member     uint64
			Write      uint16
			Rows, Size uint32
		}
		if err := binary.Read(frames, binary.LittleEndian, &head); err != nil {
			s.failf("the group has published a part of a frame: %v", err)
		}
		own := s.output(memberSink(head.Member, head.Write))
		own.published = append(own.published, frames.Next(int(head.Size))...)
	}
	counts, err := checkpoint.MembersAt(context.Background(), s.store, s.committed)
	for _, m := range s.twin.group.members {
		if own := counts[m.Number]; own.Read != int64(len(s.twin.lines)) || own.Rejected != int64(len(s.twin.bad)) {
			s.failf("member %d counts %+v, of %d lines with %d bad ones: %v", m.Number, own, len(s.twin.lines), len(s.twin.bad), err)
		}
	}
}
