package run

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/check"
	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

func runTerms() grouping.Terms {
	return grouping.Terms{NewID: raftstore.NewID, Cores: runtime.GOMAXPROCS(0)}
}

// loadRun reads and checks the file of a run, and reports whether some of its pipelines make a group.
func loadRun(c *cli.Context) (definitions []pipeline.Definition, shared bool, err error) {
	if definitions, err = command.LoadDefinitions(c); err != nil {
		return nil, false, err
	}
	if len(definitions) > 1 {
		counted, err := check.Group(command.OwnFiles(c.Args().First()), definitions)
		if shared = err == nil && counted.HasGroups(); shared {
			err = counted.CheckPaths()
		}
		if err != nil {
			return nil, false, cli.Exit(err, command.StatusUsage)
		}
	}
	if !shared {
		_, err = command.ParseEach(c, definitions)
	}
	return definitions, shared, err
}

// arrangeRun commits which pipelines of a file run in which group. It returns the specs
// of the jobs to start, and how many members of an earlier run are forgotten since the file no longer has them.
func arrangeRun(
	c *cli.Context, store *raftstore.Store, definitions []pipeline.Definition, shared bool,
) (specs []*pipeline.Spec, dropped int, err error) {
	alone, groups, terms := definitions, []string(nil), runTerms()
	if terms.NoLifts, terms.Steered = c.String("data") == "", c.IsSet("listen"); shared || store.Clock() > 0 {
		if alone, groups, dropped, err = formGroups(c.Context, store, terms, definitions); err != nil {
			return nil, 0, err
		}
	}
	if shared && len(alone) > 1 { // Their paths were checked as those of a group, which they may not be in.
		if _, err := command.ParseEach(c, alone); err != nil {
			return nil, 0, err
		}
	}
	for _, definition := range alone {
		parse := definition.ParseInPlace
		if record, _ := store.Pipeline(definition.Name); record.Definition.Text != "" {
			parse = definition.Parse // It was lifted out of a group, whose state goes by absolute paths.
		}
		spec, err := parse()
		if err != nil {
			return nil, 0, err
		}
		specs = append(specs, spec)
	}
	for _, name := range groups {
		group, _ := store.Pipeline(name)
		spec, err := group.Definition.Parse()
		if err != nil {
			return nil, 0, err
		}
		specs = append(specs, spec)
	}
	return specs, dropped, nil
}

func formGroups(
	ctx context.Context, store *raftstore.Store, terms grouping.Terms, definitions []pipeline.Definition,
) (alone []pipeline.Definition, groups []string, dropped int, err error) {
	candidates, err := grouping.Examine(store, pipeline.NewCatalogue(), definitions)
	if err != nil {
		return nil, nil, 0, err
	}
	if err := commitAny(ctx, store, reopened(store)); err != nil {
		return nil, nil, 0, err
	}
	if err := checkStateKept(store, candidates); err != nil {
		return nil, nil, 0, err
	}
	scope := newRunScope(store, candidates)
	shelved, removed := scope.leftOut(terms)
	if err := commitAny(ctx, store, shelved); err != nil {
		return nil, nil, 0, err
	}
	arrangement, err := grouping.Arrange(scope, terms, candidates, removed)
	if err == nil {
		err = commitAny(ctx, store, arrangement.Batch)
	}
	if err != nil {
		return nil, nil, 0, err
	}
	used := map[string]bool{}
	for i, definition := range definitions {
		if arrangement.Alone[i] {
			record, _ := store.Pipeline(definition.Name)
			alone, used[record.Follows] = append(alone, definition), true
		} else if member, _ := store.Member(definition.Name); !used[member.Group] {
			group, _ := store.Pipeline(member.Group)
			used[member.Group], used[group.Follows] = true, true
		}
	}
	delete(used, "")
	return alone, slices.Sorted(maps.Keys(used)), len(removed), nil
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
