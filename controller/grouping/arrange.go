package grouping

import (
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// So many pipelines on one source make a group. On input that ends each is soon done, and is faster alone.
	fewestEndless, fewestEnding = 2, 16
	// mostLifts is how many members one edit may turn into jobs of their own.
	mostLifts = 1000
)

// Fewest returns how many pipelines on one source make a group.
func Fewest(endless bool) int {
	if endless {
		return fewestEndless
	}
	return fewestEnding
}

// Arrangement says where some pipelines are to run.
type Arrangement struct {
	// Batch has the changes to groups and their members.
	raftstore.Batch
	// Alone says of each candidate whether it is a job of its own from now on. Its record is then for the caller to add.
	Alone []bool
}

// arranger makes one Arrangement.
type arranger struct {
	Arrangement
	known      Known
	terms      Terms
	candidates []Candidate
	// jobs has the name of the job that each candidate will write from.
	jobs   []string
	claims claimBook
	// groups holds those that the batch changes or makes, and departures counts the members that it removes, by group.
	groups     map[string]raftstore.Pipeline
	departures map[string]int
	// newcomers is by source, and leavers by group. Both hold places among the candidates.
	newcomers, leavers map[string][]int
	// placed holds the members that the batch puts, by the place of their candidates.
	placed map[int]*raftstore.Member
}

// Arrange finds each candidate its job, once the pipelines that are named as removed are gone.
// One that runs alone already goes on doing so. It refuses two jobs that would write to one place.
func Arrange(known Known, terms Terms, candidates []Candidate, removed []string) (Arrangement, error) {
	a := &arranger{
		jobs: make([]string, len(candidates)), known: known, terms: terms, candidates: candidates,
		claims: claimBook{known: known, released: map[claim]int{}, taken: map[string]string{}},
		groups: map[string]raftstore.Pipeline{}, departures: map[string]int{},
		newcomers: map[string][]int{}, leavers: map[string][]int{}, placed: map[int]*raftstore.Member{},
	}
	for _, name := range removed {
		a.remove(name)
	}
	for i := range candidates {
		a.sort(i)
	}
	for _, group := range slices.Sorted(maps.Keys(a.leavers)) {
		if err := a.letGo(a.group(group), a.leavers[group]); err != nil {
			return Arrangement{}, err
		}
	}
	for _, source := range slices.Sorted(maps.Keys(a.newcomers)) {
		if err := a.welcome(source, a.newcomers[source]); err != nil {
			return Arrangement{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.groups)) {
		a.Pipelines = append(a.Pipelines, a.groups[name])
	}
	for i := range candidates {
		a.Alone = append(a.Alone, a.placed[i] == nil && a.jobs[i] == candidates[i].Definition.Name)
	}
	return a.Arrangement, a.claim()
}

func (a *arranger) remove(name string) {
	if member, isMember := a.known.Member(name); isMember {
		a.Removed = append(a.Removed, name)
		a.departures[member.Group]++
		a.claims.releaseMember(member)
	} else if record, exists := a.known.Pipeline(name); exists {
		a.claims.release(name, record.Claims)
	}
}

// group returns one as the batch will leave it.
func (a *arranger) group(name string) raftstore.Pipeline {
	if changed, is := a.groups[name]; is {
		return changed
	}
	record, _ := a.known.Pipeline(name)
	record.Decisions = nil
	return record
}

// sort settles a candidate that stays where it is, and sets aside any other.
func (a *arranger) sort(i int) {
	c, name := &a.candidates[i], a.candidates[i].Definition.Name
	member, isMember := a.known.Member(name)
	if !isMember {
		record, exists := a.known.Pipeline(name)
		if a.jobs[i] = name; exists && c.Same { // It has been lifted out since it was examined.
			c.Claims = record.Claims
		}
		if exists {
			a.claims.release(name, record.Claims)
		} else if c.Source != "" {
			a.newcomers[c.Source] = append(a.newcomers[c.Source], i)
		}
		return
	}
	if a.jobs[i] = member.Group; c.Same {
		return
	}
	a.claims.releaseMember(member)
	switch group := a.group(member.Group); {
	case member.Successor == nil && c.Source == group.Source:
		a.put(i, group.Definition.Name)
	case member.Successor != nil || !blank(&group):
		a.leavers[member.Group] = append(a.leavers[member.Group], i)
	default: // It has no state to take along.
		a.Removed, a.jobs[i] = append(a.Removed, name), name
		if a.departures[member.Group]++; c.Source != "" {
			a.newcomers[c.Source] = append(a.newcomers[c.Source], i)
		}
	}
}

// blank reports whether a group has read nothing that counts, and is not reading.
func blank(group *raftstore.Pipeline) bool { return !group.Live() && group.Checkpoint.Number == 0 }

// put makes a candidate a member of a group, which goes on if it had come to an end.
func (a *arranger) put(i int, group string) {
	c := &a.candidates[i]
	member := raftstore.Member{Wanted: raftstore.WantRunning}
	if before, exists := a.known.Member(c.Definition.Name); exists {
		if member = *before; before.Group != group {
			member.Number, member.Stays = 0, nil
		}
	}
	member.Definition, member.Labels, member.Goal, member.Claims = c.Definition, c.Labels, c.Goal, c.Claims
	member.Group, member.Revision = group, member.Revision+1
	a.add(i, &member)
	a.jobs[i] = group
}

func (a *arranger) add(i int, member *raftstore.Member) {
	a.Members, a.placed[i] = append(a.Members, member), member
	if group, revived := revive(a.group(member.Group)); revived {
		a.groups[member.Group] = group
	}
}

// letGo deals with the members that an edit has made unfit for their group. If all of them go to one other source,
// the group goes there with their state. Otherwise each is lifted out with its own.
func (a *arranger) letGo(group raftstore.Pipeline, leavers []int) error {
	name, first := group.Definition.Name, &a.candidates[leavers[0]]
	census := a.known.Census(name)
	together := first.Source != "" && len(leavers)+a.departures[name] == census.Members && census.Lifting == 0 &&
		group.Follows == "" && len(followersOf(a.known, &group)) == 0 &&
		!slices.ContainsFunc(leavers, func(i int) bool { return a.candidates[i].Source != first.Source })
	if together {
		moved, err := redirected(group, first, a.terms)
		a.groups[name] = moved
		for _, i := range leavers {
			a.put(i, name)
		}
		return err
	}
	if len(leavers) > mostLifts {
		return view.Conflict("this would make %d pipelines of the group %s, such as %q, jobs of their own, and the limit is %d: "+
			"give all of the group the same new source, or delete these and apply them afresh",
			len(leavers), name, first.Definition.Name, mostLifts)
	}
	for _, i := range leavers {
		c := &a.candidates[i]
		before, _ := a.known.Member(c.Definition.Name)
		edited := *before
		edited.Labels, edited.Goal, edited.Revision = c.Labels, c.Goal, before.Revision+1
		member, err := lifted(&group, &edited, c.Definition, "an edit has made it unfit for its group", a.terms)
		if err != nil {
			return err
		}
		a.add(i, member)
		a.jobs[i] = c.Definition.Name
	}
	return nil
}

// welcome finds the new pipelines of a source a group, unless they are too few for one.
func (a *arranger) welcome(source string, newcomers []int) (err error) {
	first, readers := &a.candidates[newcomers[0]], a.readers(source)
	group, found := joinable(readers, first)
	switch {
	case found:
	case a.tooFew(newcomers, readers):
		return nil
	default:
		if group, err = founded(a.freeName(first), first, a.terms); err != nil {
			return err
		}
		if i := slices.IndexFunc(readers, leads); i >= 0 && first.Meets {
			group.Follows = readers[i].Definition.Name
		}
		a.groups[group.Definition.Name] = group
	}
	for _, i := range newcomers {
		a.put(i, group.Definition.Name)
	}
	return nil
}

// tooFew reports whether the new pipelines of a source, which can join none of its readers, are better off alone.
func (a *arranger) tooFew(newcomers []int, readers []raftstore.Pipeline) bool {
	switch first := &a.candidates[newcomers[0]]; {
	case len(newcomers) >= fewestEnding:
		return false
	case !first.Endless:
		return true
	case a.terms.NoLifts && (first.Rewinds || first.MQTT && a.terms.Steered):
		return !a.shareAPlace(newcomers) // Only alone can each be rescaled, and write its open windows when it is stopped.
	case first.Rewinds && !first.Meets:
		return len(newcomers) < fewestEndless // No later one could join it.
	default:
		return len(newcomers)+len(readers) < fewestEndless
	}
}

func (a *arranger) shareAPlace(newcomers []int) bool {
	var places []string
	for _, i := range newcomers {
		places = append(places, a.candidates[i].Claims...)
	}
	slices.Sort(places)
	return len(slices.Compact(places)) < len(places)
}

// readers returns the jobs of a source, as the batch will leave them.
func (a *arranger) readers(source string) []raftstore.Pipeline {
	readers := slices.DeleteFunc(a.known.Reading(source), func(reader raftstore.Pipeline) bool {
		_, changed := a.groups[reader.Definition.Name]
		return changed
	})
	for _, name := range slices.Sorted(maps.Keys(a.groups)) {
		if a.groups[name].Source == source {
			readers = append(readers, a.groups[name])
		}
	}
	return readers
}

func leads(reader raftstore.Pipeline) bool { return reader.Group && reader.Follows == "" }

// joinable returns a group in which a new pipeline would read just what it would alone.
func joinable(readers []raftstore.Pipeline, c *Candidate) (raftstore.Pipeline, bool) {
	for _, reader := range readers {
		if reader.Group && (blank(&reader) || c.Endless && !c.Rewinds) {
			return reader, true
		}
	}
	return raftstore.Pipeline{}, false
}

func (a *arranger) claim() error {
	for i := range a.candidates {
		c, member, job := &a.candidates[i], a.placed[i], a.jobs[i]
		if c.Same && !a.Alone[i] {
			continue
		}
		borrows, err := a.claims.take(c, job, new(a.group(job)))
		if err != nil {
			return err
		}
		if member != nil && member.Successor == nil {
			member.Held = borrows
		}
	}
	return nil
}
