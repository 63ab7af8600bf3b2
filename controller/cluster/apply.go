package cluster

import (
	"context"
	"slices"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// Plan says what Apply would do. It shows a loss of state that Apply would refuse.
func (c *Controller) Plan(ctx context.Context, submission Submission) ([]Change, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) (changes []Change, err error) {
		err = l.withProposal(submission, func(p *proposal) error {
			changes = p.changes
			return nil
		})
		return changes, err
	})
}

// Apply creates, edits and prunes pipelines, all of them in one commit or none. It returns once no earlier revision of them runs.
func (c *Controller) Apply(ctx context.Context, submission Submission) ([]Change, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (changes []Change, err error) {
		var awaited awaited
		sweeps := len(submission.Modules) > 0
		err = l.withProposal(submission, func(p *proposal) error {
			changes, awaited, sweeps = p.changes, l.toAwait(&p.batch), sweeps || p.replacesModule
			if err := p.checkLosses(ctx); err != nil {
				return err
			}
			if err := l.putModules(ctx, submission); err != nil {
				return err
			}
			return l.change(ctx, p.batch)
		})
		if sweeps {
			defer l.sweepModules(ctx)
		}
		if err != nil {
			return nil, err
		}
		for i := range changes {
			if changes[i].Effect != Unchanged && changes[i].Effect != Delete {
				changes[i].Revision++
			}
		}
		return changes, l.awaitInForce(ctx, awaited)
	})
}

// withProposal checks a submission, and uses what it amounts to while nothing else changes.
// The parsing, which may take seconds, holds up only other users.
func (l *leader) withProposal(submission Submission, use func(*proposal) error) error {
	l.submitting.Lock()
	defer l.submitting.Unlock()
	submitted, err := namesOf(submission.Pipelines)
	if err != nil {
		return err
	}
	candidates, err := l.parser.examine(l.store, submission.Pipelines)
	if err != nil {
		return view.Invalid("%w", err)
	}
	pruned, err := l.pruned(&submission, candidates, submitted)
	if err != nil {
		return err
	}
	return l.exclusively(func() error {
		p := &proposal{leader: l, submission: &submission}
		if err := p.draft(candidates, pruned); err != nil {
			return err
		}
		return use(p)
	})
}

func namesOf(definitions []pipeline.Definition) (map[string]bool, error) {
	names := make(map[string]bool, len(definitions))
	for _, definition := range definitions {
		switch {
		case names[definition.Name]:
			return nil, view.Invalid("there are two pipelines named %q", definition.Name)
		case definition.Directory == pipeline.InPlace:
			return nil, view.Invalid("the directory of %q must be an absolute path", definition.Name)
		case definition.Group:
			return nil, view.Invalid("%q defines a group, which only the cluster makes: submit its pipelines", definition.Name)
		}
		names[definition.Name] = true
	}
	return names, nil
}

// pruned returns the names of the pipelines that a submission deletes.
func (l *leader) pruned(submission *Submission, candidates []grouping.Candidate, submitted map[string]bool) ([]string, error) {
	selector, err := label.ParseSelector(submission.Selector)
	switch {
	case err != nil:
		return nil, view.Invalid("%w", err)
	case !submission.Prune && selector.Empty():
		return nil, nil
	case !submission.Prune:
		return nil, view.Invalid("a selector says which pipelines to prune: add --prune, or leave it out")
	case selector.Empty():
		return nil, view.Invalid("to prune takes a selector, or it would delete all other pipelines: add one such as -l site=north")
	case !slices.ContainsFunc(candidates, func(c grouping.Candidate) bool { return selector.Matches(c.Labels) }):
		return nil, view.Invalid("no pipeline of the file matches %q, so all that do would be pruned: "+
			"check the file and its labels, or use tsalps delete -l", submission.Selector)
	}
	return slices.DeleteFunc(l.selected(selector), func(name string) bool { return submitted[name] }), nil
}

// awaited is what has to come to pass for a batch to be in force.
type awaited struct {
	// records are as they were put, and groups names those whose members changed.
	records []raftstore.Pipeline
	groups  []string
	// leaving holds the members that are to be lifted out.
	leaving []*raftstore.Member
}

// toAwait is for a batch that is about to be committed.
func (l *leader) toAwait(batch *raftstore.Batch) awaited {
	a := awaited{records: batch.Pipelines, groups: l.groupsOf(batch)}
	for _, member := range batch.Members {
		if member.Successor != nil {
			a.leaving = append(a.leaving, member)
		}
	}
	return a
}

// awaitInForce returns once nothing runs that a batch has replaced, or with the reason why a member could not leave its group.
func (l *leader) awaitInForce(ctx context.Context, a awaited) error {
	tables := map[string]uint64{}
	for _, group := range a.groups {
		tables[group] = l.store.Census(group).Revision
	}
	return l.await(ctx, func() (bool, error) {
		for len(a.records) > 0 && l.superseded(&a.records[0]) {
			a.records = a.records[1:]
		}
		for len(a.groups) > 0 && l.hasTable(a.groups[0], tables[a.groups[0]]) {
			a.groups = a.groups[1:]
		}
		for ; len(a.leaving) > 0; a.leaving = a.leaving[1:] {
			if left, err := l.hasLeft(a.leaving[0].Name()); !left || err != nil {
				return false, err
			}
		}
		return len(a.records)+len(a.groups) == 0, nil
	})
}

// superseded reports whether what ran before a record was put has ended.
func (l *leader) superseded(put *raftstore.Pipeline) bool {
	now, _ := l.store.Pipeline(put.Definition.Name)
	switch {
	case now.ID != put.ID || now.Flink.Query != "" && put.Wanted != raftstore.WantDeleted: // A savepoint may take any time.
		return true
	case put.Wanted == raftstore.WantDeleted:
		return false
	case put.Wanted == raftstore.WantStopped && now.Wanted == raftstore.WantStopped:
		return !now.Live() || now.OnFlink()
	default:
		return !now.Live() || now.Began >= put.Revision
	}
}
