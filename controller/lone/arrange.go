package lone

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Run is what the grouping of a file's pipelines depends on.
type Run struct {
	Definitions []pipeline.Definition
	// Shared says that some of them could make a group.
	Shared bool
	// Resumable says that it takes checkpoints, and Steered that it takes requests.
	Resumable, Steered bool
}

// Jobs is how the pipelines of a Run are to run.
type Jobs struct {
	// Specs has those of Alone, and then those of the groups.
	Specs  []*pipeline.Spec
	Alone  []pipeline.Definition
	groups []string
	// Forgotten counts the members of an earlier run whose state is dropped, since the file no longer has them.
	Forgotten int
}

// Arrange commits which pipelines of a run are in which group.
func Arrange(ctx context.Context, store *raftstore.Store, run Run) (jobs Jobs, err error) {
	if run.Resumable {
		run.Definitions = inPlace(store, run.Definitions)
	}
	jobs.Alone = run.Definitions
	if run.Shared || store.Clock() > 0 {
		terms := terms()
		terms.NoLifts, terms.Steered = !run.Resumable, run.Steered
		if jobs, err = formGroups(ctx, store, terms, run.Definitions); err != nil {
			return jobs, err
		}
	}
	for _, definition := range jobs.Alone {
		parse := definition.ParseInPlace
		if record, _ := store.Pipeline(definition.Name); record.Definition.Text != "" {
			parse = definition.Parse // It was lifted out of a group, whose state goes by its spelling of the paths.
		}
		spec, err := parse()
		if err != nil {
			return jobs, err
		}
		jobs.Specs = append(jobs.Specs, spec)
	}
	for _, name := range jobs.groups {
		group, _ := store.Pipeline(name)
		spec, err := group.Definition.Parse()
		if err != nil {
			return jobs, err
		}
		jobs.Specs = append(jobs.Specs, spec)
	}
	return jobs, nil
}

// inPlace has the state of groups go by the paths as they are written, as that of a pipeline which runs alone does.
// Groups that an earlier release began go by absolute paths, and cannot be told of others.
func inPlace(store *raftstore.Store, definitions []pipeline.Definition) []pipeline.Definition {
	for _, record := range store.Export().Pipelines {
		if filepath.IsAbs(record.Definition.Directory) {
			return definitions
		}
	}
	definitions = slices.Clone(definitions)
	for i := range definitions {
		definitions[i].Directory = pipeline.InPlace
	}
	return definitions
}

func terms() grouping.Terms {
	return grouping.Terms{NewID: raftstore.NewID, Cores: runtime.GOMAXPROCS(0)}
}

func formGroups(
	ctx context.Context, store *raftstore.Store, terms grouping.Terms, definitions []pipeline.Definition,
) (jobs Jobs, err error) {
	candidates, err := grouping.Examine(store, pipeline.NewCatalogue(), definitions)
	if err != nil {
		return jobs, err
	}
	if err := commitAny(ctx, store, reopened(store)); err != nil {
		return jobs, err
	}
	if err := checkStateKept(store, candidates); err != nil {
		return jobs, err
	}
	own := newScope(store, candidates)
	shelved, removed := own.leftOut(terms)
	if err := commitAny(ctx, store, shelved); err != nil {
		return jobs, err
	}
	arrangement, err := grouping.Arrange(own, terms, candidates, removed)
	if err == nil {
		err = commitAny(ctx, store, arrangement.Batch)
	}
	if err != nil {
		return jobs, err
	}
	used := map[string]bool{}
	for i, definition := range definitions {
		if arrangement.Alone[i] {
			record, _ := store.Pipeline(definition.Name)
			jobs.Alone, used[record.Follows] = append(jobs.Alone, definition), true
		} else if member, _ := store.Member(definition.Name); !used[member.Group] {
			group, _ := store.Pipeline(member.Group)
			used[member.Group], used[group.Follows] = true, true
		}
	}
	delete(used, "")
	jobs.groups, jobs.Forgotten = slices.Sorted(maps.Keys(used)), len(removed)
	return jobs, nil
}

// commitAny spares a run that has no groups the wait for its log.
func commitAny(ctx context.Context, store *raftstore.Store, batch raftstore.Batch) error {
	if batch.Empty() {
		return nil
	}
	return store.Change(ctx, batch)
}

// reopened returns the batch that ends the attempts of an earlier run's groups, and starts the members that were stopped in it.
func reopened(store *raftstore.Store) raftstore.Batch {
	var stopped []*raftstore.Member
	for member := range store.Members("") {
		if member.Wanted == raftstore.WantStopped {
			stopped = append(stopped, member)
		}
	}
	batch := grouping.Steered(store, stopped, raftstore.WantRunning, func(string) bool { return false })
	for _, record := range store.Export().Pipelines {
		if record.Decisions = nil; record.Group && record.Live() {
			batch.Pipelines = append(batch.Pipelines, record.Ended(raftstore.Pending, ""))
		}
	}
	return batch
}

// checkStateKept refuses an edit of a member that would be refused of a pipeline that runs alone.
func checkStateKept(store *raftstore.Store, candidates []grouping.Candidate) error {
	for i := range candidates {
		c := &candidates[i]
		for _, step := range c.Comparison.Steps {
			if step.State != pipeline.StateLost || step.Kind == new(pipeline.Write).Kind() {
				continue
			}
			member, _ := store.Member(c.Definition.Name)
			if group, _ := store.Pipeline(member.Group); group.Checkpoint.Number > 0 {
				return fmt.Errorf("%s: step %s would lose its state (%s); undo the edit, or start afresh with another --data",
					c.Definition.Name, step.Name, step.Reason)
			}
		}
	}
	return nil
}
