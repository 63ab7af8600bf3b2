package grouping

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// mark starts the name of a group, and can start no pipeline's.
const mark = "@"

// freeName names a new group after its source: the last part of a path, or a host.
func (a *arranger) freeName(c *Candidate) string {
	const mostRunes = 40
	place := c.Reads
	if _, rest, remote := strings.Cut(place, "://"); remote {
		place = rest[:strings.IndexAny(rest+"/", "/?")]
	}
	words := strings.FieldsFunc(path.Base(place), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) })
	base := fmt.Sprintf("%s%.*s", mark, mostRunes, strings.Join(words, "-"))
	if len(words) == 0 {
		base += "input"
	}
	for name, number := base, 2; ; name, number = base+"-"+strconv.Itoa(number), number+1 {
		_, made := a.groups[name]
		if _, exists := a.known.Pipeline(name); !exists && !made {
			return name
		}
	}
}

// founded returns a new group for the source of a candidate.
func founded(name string, first *Candidate, terms Terms) (raftstore.Pipeline, error) {
	group := raftstore.Pipeline{ID: terms.NewID(), Wanted: raftstore.WantRunning, Group: true}
	group.Definition.Name = name
	group, err := redirected(group, first, terms)
	group.Decisions = []raftstore.Decision{{Action: "create", Reason: "its pipelines read one source, so they run as one job"}}
	return group, err
}

// redirected returns a group that reads the source of a candidate from its next attempt on.
func redirected(group raftstore.Pipeline, first *Candidate, terms Terms) (raftstore.Pipeline, error) {
	group.Definition = pipeline.GroupDefinition(group.Definition.Name, first.Definition)
	group.Source, group.Revision = first.Source, group.Revision+1
	group.Decisions = []raftstore.Decision{{Action: "update", Reason: "all its pipelines now read another source"}}
	group.Pins, group.PinsUntil, group.Placed, group.Owed = nil, nil, nil, nil
	if group.Retiring = group.Live(); !group.Live() {
		group = group.Ended(raftstore.Pending, "")
	}
	spec, err := group.Definition.Parse()
	if err == nil && !scaler.Fits(spec, group.Plan.Stages) {
		group.Plan = pipeline.Plan{Epoch: group.Plan.Epoch + 1, Stages: scaler.FirstStages(spec, terms.Cores)}
	}
	return group, err
}

// revive returns a group that has failed or finished as it is to go on, which any change to a member calls for.
func revive(group raftstore.Pipeline) (raftstore.Pipeline, bool) {
	if group.Live() || group.Phase != raftstore.Failed && group.Phase != raftstore.Finished {
		return group, false
	}
	group.Decisions = nil
	return group.Ended(raftstore.Pending, ""), true
}

// followersOf returns the jobs that need a group to run: see raftstore.Pipeline.Follows.
func followersOf(known Known, group *raftstore.Pipeline) []raftstore.Pipeline {
	return slices.DeleteFunc(known.Reading(group.Source), func(reader raftstore.Pipeline) bool {
		return reader.Follows != group.Definition.Name
	})
}

// Wanted returns what a group's members ask of it: to go with the last of them, and to stop with the last that runs.
// A merge or a lift takes a running job.
func Wanted(known Known, group *raftstore.Pipeline) raftstore.Wanted {
	census := known.Census(group.Definition.Name)
	switch {
	case census.Members > census.Stopped || census.Lifting > 0, census.Members > 0 && group.Follows != "":
		return raftstore.WantRunning
	case len(followersOf(known, group)) > 0:
		return raftstore.WantRunning
	case census.Members > 0:
		return raftstore.WantStopped
	default:
		return raftstore.WantDeleted
	}
}

// Steered returns the batch that stops members, starts them or deletes them. To start one that runs
// changes nothing, unless ailing says of its group that some member there may have failed.
func Steered(known Known, members []*raftstore.Member, wanted raftstore.Wanted, ailing func(group string) bool) raftstore.Batch {
	var batch raftstore.Batch
	retry := map[string]bool{}
	for _, member := range members {
		if _, asked := retry[member.Group]; !asked && wanted == raftstore.WantRunning {
			group, _ := known.Pipeline(member.Group)
			if retry[member.Group] = ailing(member.Group); group.Phase == raftstore.Failed {
				group, _ = revive(group)
				batch.Pipelines = append(batch.Pipelines, group)
			}
		}
		switch {
		case wanted == raftstore.WantDeleted:
			batch.Removed = append(batch.Removed, member.Name())
		case wanted != member.Wanted || retry[member.Group]:
			changed := *member
			if changed.Wanted = wanted; wanted == raftstore.WantRunning {
				changed.Starts++
			}
			batch.Members = append(batch.Members, &changed)
		}
	}
	return batch
}

// Reset returns a batch that also has a group start again with no state.
// That counts as a revision of the named members, which are those that the batch does not have.
func Reset(known Known, batch raftstore.Batch, name string, members []string) raftstore.Batch {
	group, _ := known.Pipeline(name)
	if i := slices.IndexFunc(batch.Pipelines, func(put raftstore.Pipeline) bool { return put.ID == group.ID }); i >= 0 {
		group = batch.Pipelines[i]
		batch.Pipelines = slices.Delete(batch.Pipelines, i, i+1)
	}
	group.Discarded = true
	group.Decisions = []raftstore.Decision{{Action: "reset", Reason: "the checkpoint is discarded as asked"}}
	batch.Pipelines = append(batch.Pipelines, group.Ended(raftstore.Pending, ""))
	for _, unchanged := range members {
		member, _ := known.Member(unchanged)
		revised := *member
		revised.Revision++
		batch.Members = append(batch.Members, &revised)
	}
	return batch
}
