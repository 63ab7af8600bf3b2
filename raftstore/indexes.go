package raftstore

import (
	"slices"
	"strings"

	"github.com/google/btree"

	"github.com/tsalps/tsalps/pipeline"
)

// degree is that of the B-trees.
const degree = 32

// indexes hold the members, and find them and the pipelines without a walk. They follow from a snapshot.
type indexes struct {
	// names finds a pipeline by its id.
	names map[string]string
	// readers is by source, and claimants by place.
	readers, claimants shares
	// members is in order of name.
	members  *btree.BTreeG[*Member]
	numbered map[uint64]*Member
	groups   map[string]*table
}

// table is the members of one group.
type table struct {
	Census
	// changes is in order of Changed. It also has the removals, which are members that are wanted deleted,
	// and so does removals, until the group's job is known to have seen them.
	changes  *btree.BTreeG[*Member]
	removals []*Member
}

func newIndexes() indexes {
	byName := func(a, b *Member) bool { return a.Name() < b.Name() }
	return indexes{
		names: map[string]string{}, readers: shares{}, claimants: shares{},
		members:  btree.NewG(degree, byName),
		numbered: map[uint64]*Member{}, groups: map[string]*table{},
	}
}

func newTable() *table {
	return &table{changes: btree.NewG(degree, func(a, b *Member) bool { return a.Changed < b.Changed })}
}

// Share is a job, and for how many of its pipelines it has something. Held counts those of them that are Member.Held.
type Share struct {
	Job             string
	Pipelines, Held int
}

// shares holds those of each thing, in order of job.
type shares map[string][]Share

func (s shares) add(thing, job string, pipelines int, held bool) {
	all := s[thing]
	i, found := slices.BinarySearchFunc(all, job, func(share Share, job string) int { return strings.Compare(share.Job, job) })
	if !found {
		all = slices.Insert(all, i, Share{Job: job})
	}
	if held {
		all[i].Held += pipelines
	}
	if all[i].Pipelines += pipelines; all[i].Pipelines == 0 {
		all = slices.Delete(all, i, i+1)
	}
	if s[thing] = all; len(all) == 0 {
		delete(s, thing)
	}
}

// set stores a pipeline.
func (m *machine) set(name string, record Pipeline) {
	if before, existed := m.Pipelines[name]; existed {
		m.index(name, &before, -1)
	}
	m.Pipelines[name] = record
	m.index(name, &record, 1)
}

// drop forgets a pipeline or a group.
// That should have no members left; any that it has go with it, as they would from a snapshot.
func (m *machine) drop(name string) {
	m.table(name).changes.Clone().Ascend(func(member *Member) bool {
		if member.Wanted != WantDeleted {
			m.leave(member)
		}
		return true
	})
	m.index(name, new(m.Pipelines[name]), -1)
	delete(m.Pipelines, name)
	delete(m.groups, name)
}

// index enters a pipeline with a sign of 1, and takes it out with -1.
func (x *indexes) index(name string, record *Pipeline, sign int) {
	if x.names[record.ID] = name; sign < 0 {
		delete(x.names, record.ID)
	}
	if record.Wanted == WantDeleted {
		return
	}
	if record.Source != "" {
		x.readers.add(record.Source, name, sign, false)
	}
	for _, claim := range record.Claims {
		x.claimants.add(claim, name, sign, false)
	}
}

// named returns a key for the trees that go by name.
func named(name string) *Member { return &Member{Definition: pipeline.Definition{Name: name}} }

func (x *indexes) member(name string) (*Member, bool) { return x.members.Get(named(name)) }

// table returns an empty one for a name that has none.
func (x *indexes) table(group string) *table {
	if t := x.groups[group]; t != nil {
		return t
	}
	return newTable()
}

// enter adds a member, or a removal, whose name and number are free.
func (x *indexes) enter(member *Member) {
	t := x.table(member.Group)
	x.groups[member.Group], t.Revision = t, max(t.Revision, member.Changed)
	if t.changes.ReplaceOrInsert(member); member.Wanted == WantDeleted {
		t.removals = append(t.removals, member)
		return
	}
	x.members.ReplaceOrInsert(member)
	x.numbered[member.Number] = member
	x.count(member, 1)
}

// leave undoes enter.
func (x *indexes) leave(member *Member) {
	x.groups[member.Group].changes.Delete(member)
	x.members.Delete(member)
	delete(x.numbered, member.Number)
	x.count(member, -1)
}

func (x *indexes) count(member *Member, sign int) {
	census := &x.groups[member.Group].Census
	if census.Members += sign; member.Wanted == WantStopped {
		census.Stopped += sign
	}
	if member.Successor != nil {
		census.Lifting += sign
		for _, claim := range member.Successor.Claims {
			x.claimants.add(claim, member.Name(), sign, false)
		}
	}
	for _, claim := range member.Claims {
		x.claimants.add(claim, member.Group, sign, member.Held)
	}
}

// forgetRemovals drops those up to a revision.
func (t *table) forgetRemovals(revision uint64) {
	for len(t.removals) > 0 && t.removals[0].Changed <= revision {
		t.changes.Delete(t.removals[0])
		t.removals = t.removals[1:]
	}
}
