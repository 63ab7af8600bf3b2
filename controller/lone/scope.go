package lone

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/raftstore"
)

// mostShelved is how many members a file may lack, and still leave each its state as a job of its own.
const mostShelved = 100

// scope is the part of a data directory that one file runs. The jobs of other files stay as they are, and stand in no way.
type scope struct {
	*raftstore.Store
	// names has the file's pipelines and the groups that run for them, and places what those pipelines write to.
	names, places map[string]bool
	groups        []string
}

func newScope(store *raftstore.Store, candidates []grouping.Candidate) *scope {
	s := &scope{Store: store, names: map[string]bool{}, places: map[string]bool{}}
	for i := range candidates {
		name := candidates[i].Definition.Name
		s.names[name] = true
		for _, place := range candidates[i].Claims {
			s.places[place] = true
		}
		if member, isMember := store.Member(name); isMember {
			s.addGroup(member.Group)
		} else if record, _ := store.Pipeline(name); record.Follows != "" {
			s.addGroup(record.Follows)
		}
	}
	return s
}

// addGroup adds one together with those that it is to be merged with.
func (s *scope) addGroup(name string) {
	if s.names[name] {
		return
	}
	group, _ := s.Pipeline(name)
	older := cmp.Or(group.Follows, name)
	for _, reader := range s.Store.Reading(group.Source) {
		if reader.Group && cmp.Or(reader.Follows, reader.Definition.Name) == older {
			s.names[reader.Definition.Name], s.groups = true, append(s.groups, reader.Definition.Name)
		}
	}
}

// Reading implements grouping.Known.
func (s *scope) Reading(source string) []raftstore.Pipeline {
	return slices.DeleteFunc(s.Store.Reading(source), func(job raftstore.Pipeline) bool { return !s.names[job.Definition.Name] })
}

// Claimants implements grouping.Known.
func (s *scope) Claimants(place string) []raftstore.Share {
	return slices.DeleteFunc(s.Store.Claimants(place), func(share raftstore.Share) bool { return !s.names[share.Job] })
}

// leftOut deals with the members of the groups that the file lacks. It returns the batch that sets some aside
// with their state, as if they had run alone, and the names of those for which that cannot be done.
func (s *scope) leftOut(terms grouping.Terms) (shelved raftstore.Batch, forgotten []string) {
	var absent []*raftstore.Member
	for _, group := range s.groups {
		absent = append(absent, slices.DeleteFunc(s.MembersOf(group), func(m *raftstore.Member) bool { return s.names[m.Name()] })...)
	}
	for _, member := range absent {
		var resting *raftstore.Member
		if len(absent) <= mostShelved && !slices.ContainsFunc(member.Claims, func(place string) bool { return s.places[place] }) {
			resting = grouping.Shelved(s.Store, member, terms)
		}
		if resting != nil {
			shelved.Members = append(shelved.Members, resting)
		} else {
			forgotten = append(forgotten, member.Name())
		}
	}
	return shelved, forgotten
}
