package dataplane

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
)

// namedSick is how many of a group's sick members an observation lists.
const namedSick = 100

// Members returns what some members of a group have done. It still answers once the job has ended.
func (j *Job) Members(numbers []uint64) []pipeline.MemberFigures {
	owners, figures := j.group.keyed.layout.Load().Owners, make([]pipeline.MemberFigures, len(numbers))
	j.group.lock.RLock()
	defer j.group.lock.RUnlock()
	for i, number := range numbers {
		if m := j.group.table.Numbered(number); m != nil {
			health := j.members.output.Health(number)
			if health.Cause == nil && j.topics != nil {
				health.Trouble = j.topics.Trouble(m.Topic)
			}
			figures[i] = pipeline.MemberFigures{
				Number: number, Records: j.members.book.Records(m), Busy: j.members.book.Busy(m),
				Task: int(owners[m.KeyGroup]), Alike: m.Shape.Members, BacklogBytes: health.Bytes,
			}
			if health.Cause != nil {
				figures[i].Sick = new(sickOf(m, &health))
			}
		}
		if sick, is := j.members.sick[number]; is {
			figures[i].Number, figures[i].Sick = number, &sick
		}
	}
	return figures
}

func sickOf(m *member.Member, health *depot.Sickness) pipeline.SickMember {
	return pipeline.SickMember{
		Number: m.Number, Name: m.Name, Cause: health.Cause.Error(), Since: health.Since, Failed: health.Failed,
	}
}

// observeMembers adds the totals and the few that stand out, and names the hot keys, which are members.
func (j *Job) observeMembers(observation *pipeline.Observation) {
	j.group.lock.RLock()
	defer j.group.lock.RUnlock()
	table, members := j.group.table, j.members
	observed := &pipeline.GroupObservation{Members: table.Len(), Shapes: table.Shapes(), Heavy: members.book.Heaviest()}
	for sick := range maps.Values(members.sick) {
		if observed.Sick = append(observed.Sick, sick); len(observed.Sick) == namedSick {
			break
		}
	}
	count, few := members.output.Sick(namedSick - len(observed.Sick))
	if j.topics != nil {
		refused, some := j.topics.Refused(namedSick - len(observed.Sick) - len(few))
		for _, number := range some {
			if m := table.Numbered(number); m != nil && j.topics.Trouble(m.Topic).Cause != nil {
				few = append(few, depot.Sickness{Member: number, Trouble: j.topics.Trouble(m.Topic)})
			}
		}
		count += refused
	}
	for i := range few {
		if m := table.Numbered(few[i].Member); m != nil && few[i].Cause != nil && members.sick[m.Number].Number == 0 {
			observed.Sick = append(observed.Sick, sickOf(m, &few[i]))
		} else {
			count--
		}
	}
	slices.SortFunc(observed.Sick, func(a, b pipeline.SickMember) int { return cmp.Compare(a.Name, b.Name) })
	observed.SickCount, observation.Group = count+len(members.sick), observed

	hot := observation.Stages[j.group.keyed.index].Keys.Hot
	for i := range hot {
		if key, err := strconv.ParseInt(hot[i].Label, 10, 64); err == nil && table.At(key) != nil {
			hot[i].Label = table.At(key).Name
		}
	}
}

// warnings tells of input that some reading has probably misread.
func (g *group) warnings() (warnings []string) {
	g.lock.RLock()
	defer g.lock.RUnlock()
	for _, reading := range g.table.Readings {
		warnings = append(warnings, reading.Decoder.Warnings()...)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
