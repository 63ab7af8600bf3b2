package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// proposal is what a submission would do. It holds for as long as the leader's changing is held.
type proposal struct {
	*leader
	submission *Submission
	// changes have the revisions from before.
	changes []Change
	batch   raftstore.Batch
	// replacesModule says that some pipeline that is edited had one.
	replacesModule bool
}

func (p *proposal) draft(candidates []grouping.Candidate, pruned []string) error {
	for i := range candidates {
		if candidates[i].Reads == pipeline.StandardStream {
			candidates[i].Source = "" // It is refused as one that runs alone.
		}
	}
	arrangement, err := grouping.Arrange(p.store, p.terms(), candidates, pruned)
	if err != nil {
		return err
	}
	p.batch, p.changes = arrangement.Batch, make([]Change, len(candidates), len(candidates)+len(pruned))
	for i := range candidates {
		c := &candidates[i]
		if arrangement.Alone[i] {
			p.changes[i], err = p.draftAlone(c)
		} else {
			p.changes[i], err = p.draftMember(c)
		}
		if err != nil {
			return err
		}
		if len(candidates) > grouping.MostDetailed && !p.changes[i].StateLost {
			p.changes[i].Steps = nil
		}
	}
	for _, name := range pruned {
		p.prune(name)
	}
	return p.resetGroups(candidates)
}

func (p *proposal) checkRevision(name string, present uint64) error {
	if expected := p.submission.Revision; expected != nil && *expected != present {
		return view.Conflict("%q is at revision %d, not %d: plan again", name, present, *expected)
	}
	return nil
}

func (p *proposal) draftMember(c *grouping.Candidate) (Change, error) {
	change := Change{Name: c.Definition.Name, Effect: Create, Steps: c.Comparison.Steps}
	if member, exists := p.store.Member(change.Name); exists {
		group, _ := p.store.Pipeline(member.Group)
		change.Effect, change.Revision = Update, member.Revision
		if change.StateLost = c.Comparison.StateLost && (group.Live() || group.Checkpoint.Number > 0); c.Same {
			change.Effect = Unchanged
		}
	}
	return change, p.checkRevision(change.Name, change.Revision)
}

// draftAlone adds the record of a pipeline that is a job of its own.
func (p *proposal) draftAlone(c *grouping.Candidate) (Change, error) {
	record, _ := p.store.Pipeline(c.Definition.Name)
	if member, was := p.store.Member(c.Definition.Name); was { // Its group has yet to start.
		record.Revision, record.Wanted = member.Revision, member.Wanted
	}
	before, spec, err := p.specsOf(record, c.Definition)
	if err != nil {
		return Change{}, err
	}
	comparison := pipeline.Compare(before, spec)
	change := Change{
		Name: spec.Name, Effect: Update, Revision: record.Revision, Steps: comparison.Steps,
		StateLost: comparison.StateLost && (record.Live() || record.Checkpoint.Number > 0 || record.Flink.Savepoint != ""),
	}
	switch {
	case before == nil:
		if record.ID, record.Wanted = raftstore.NewID(), cmp.Or(record.Wanted, raftstore.WantRunning); record.Revision == 0 {
			change.Effect = Create
		}
	case p.submission.DiscardState && record.Phase == raftstore.Failed && !change.StateLost:
		change.Effect, change.StateLost, record.Discarded = Reset, true, true
	case grouping.Same(record.Definition, c.Definition, before, spec):
		change.Effect = Unchanged
		return change, nil
	}
	if record.Phase == raftstore.Finished && grouping.KeepsInput(comparison) {
		change.Warning = change.Name + " has finished, so the edit changes none of its rows: " + howToRerun
	}
	p.replacesModule = p.replacesModule || record.Definition.Code.ModuleHash() != ""
	if record.Follows != "" && (record.Discarded || !grouping.KeepsInput(comparison)) {
		record.Follows = ""
	}
	record = c.Describes(record)
	if record.Revision++; spec.Flink == nil {
		record = transition.Carried(record, spec, comparison.Steps, max(p.roster.fleet().OpenTo(record).Cores(), 1))
	} else if change.StateLost {
		record.Flink.MayLoseState = true
	}
	if record.Retiring = record.Live(); !record.Live() {
		record = record.Ended(raftstore.Pending, "")
	}
	record.Decisions = []raftstore.Decision{change.decision()}
	p.batch.Pipelines = append(p.batch.Pipelines, record)
	return change, nil
}

// specsOf returns a pipeline before an edit, which is nil for a new one, and after it, if the edit may be made.
func (p *proposal) specsOf(record raftstore.Pipeline, edit pipeline.Definition) (before, after *pipeline.Spec, err error) {
	if after, err = p.parser.parse(edit); err != nil {
		return nil, nil, view.Invalid("%w", err)
	}
	if err := cmp.Or(checkAlone(after), checkSubmittable(after)); err != nil {
		return nil, nil, err
	}
	if record.Wanted == raftstore.WantDeleted {
		return nil, nil, view.Conflict("%q is still being deleted: try again when tsalps delete has returned", after.Name)
	}
	if err := p.checkRevision(after.Name, record.Revision); err != nil || record.ID == "" {
		return nil, after, err
	}
	running, err := p.specOf(record)
	if err != nil {
		return nil, nil, err
	}
	return running.Written(), after, checkEngine(record, running.Written(), after)
}

func (p *proposal) prune(name string) {
	if member, isMember := p.store.Member(name); isMember {
		p.changes = append(p.changes, Change{Name: name, Effect: Delete, Revision: member.Revision})
	} else if record, err := p.find(name); err == nil {
		record.Decisions = nil
		p.batch.Pipelines = append(p.batch.Pipelines, record.Deleting())
		p.changes = append(p.changes, Change{Name: name, Effect: Delete, Revision: record.Revision})
	}
}

// resetGroups discards, if the user asks for that, the checkpoint of each failed group whose members are all submitted.
func (p *proposal) resetGroups(candidates []grouping.Candidate) error {
	if !p.submission.DiscardState {
		return nil
	}
	submitted := map[string][]int{}
	for i := range candidates {
		if member, isMember := p.store.Member(candidates[i].Definition.Name); isMember && !p.changes[i].StateLost {
			submitted[member.Group] = append(submitted[member.Group], i)
		}
	}
	for name, members := range submitted {
		group, _ := p.store.Pipeline(name)
		if group.Phase != raftstore.Failed || group.Checkpoint.Number == 0 {
			continue
		}
		if all := p.store.Census(name).Members; len(members) < all {
			return view.Conflict("%q shares its checkpoint with the rest of %s, which has failed: apply all %d together to discard it",
				p.changes[members[0]].Name, name, all)
		}
		var unchanged []string
		for _, i := range members {
			if p.changes[i].Effect == Unchanged {
				unchanged = append(unchanged, p.changes[i].Name)
			}
			p.changes[i].Effect, p.changes[i].StateLost = Reset, true
		}
		p.batch = grouping.Reset(p.store, p.batch, name, unchanged)
	}
	return nil
}

// checkLosses refuses to lose state or rows that the user has not given up.
func (p *proposal) checkLosses(ctx context.Context) error {
	if p.submission.DiscardState {
		return nil
	}
	var pruned []string
	for _, change := range p.changes {
		if change.Effect == Delete {
			pruned = append(pruned, change.Name)
		}
		for _, step := range change.Steps {
			if change.StateLost && step.State == pipeline.StateLost {
				return view.Conflict("step %q of %q would lose its state (%s): apply with --discard-state to accept that",
					step.Name, change.Name, step.Reason)
			}
		}
	}
	return p.checkBacklogs(ctx, pruned, "--discard-state")
}

// decision is that of a change whose Revision is still the one from before.
func (c *Change) decision() raftstore.Decision {
	reason := fmt.Sprintf("revision %d is applied", c.Revision+1)
	switch {
	case c.Effect == Reset:
		reason += ", and the checkpoint is discarded as asked"
	case c.StateLost:
		reason += ", and the state that it cannot keep is discarded as asked"
	}
	return raftstore.Decision{Action: string(c.Effect), Reason: reason}
}

// checkAlone refuses what a cluster cannot run.
func checkAlone(spec *pipeline.Spec) error {
	for _, step := range spec.Steps {
		if read, reads := step.Operation.(*pipeline.Read); reads && read.URL == pipeline.StandardStream {
			return view.Invalid(
				"step %q of %q reads standard input, which a cluster does not have: use a file, tcp:// or tsalps run",
				step.Name, spec.Name)
		}
	}
	return nil
}
