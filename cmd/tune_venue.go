package cmd

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/understudy"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline"
)

// tuneSubject is the real pipeline, and how copies of it are to be tried.
type tuneSubject struct {
	definition pipeline.Definition
	spec       *pipeline.Spec
	recording  *pipeline.Recording
	procedure  trial.Procedure
	// searched says that the configurations are a search's, and not listed by the user.
	searched bool
}

// tuneVenue is where the tune command has its trials run.
type tuneVenue struct {
	try trial.Try
	// where follows "trials" in a sentence.
	where string
	// abreast is how many to ask for at once.
	abreast int
	space   search.Space
	// budget is the default of --time.
	budget time.Duration
	// close may be nil.
	close func()
}

func openVenue(c *cli.Context, t tuneSubject) (tuneVenue, error) {
	switch {
	case t.spec.Flink != nil:
		return flinkTrials(c, t)
	case c.IsSet("server"):
		return clusterTrials(c, t)
	default:
		return localTrials(c, t), nil
	}
}

func localTrials(c *cli.Context, t tuneSubject) tuneVenue {
	const longestCheckpoint = 2 * time.Second // Each interval is waited for twice.
	cores := runtime.GOMAXPROCS(0)
	limits := search.Limits{Tasks: localRoom(t.spec), Checkpoint: max(longestCheckpoint, t.procedure.Window)}
	smallest, venue := evenConfiguration(t.spec, 1), localVenue(linkerOf(c), t.definition, t.recording)
	venue.Fixes = true
	return tuneVenue{
		try: t.procedure.In(venue), where: "on this machine", space: search.NewSpace(t.spec, limits), budget: time.Minute,
		abreast: cores / understudy.CoresFor(t.spec, func(stage int) int { return smallest.Tasks[stage] }),
	}
}

// localRoom returns the most tasks of a trial on this machine. Those that only wait out a cost need no core.
func localRoom(spec *pipeline.Spec) int {
	const waitingTasks = 64
	tasks := 2 * max(runtime.GOMAXPROCS(0), len(spec.Stages))
	if slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool { return step.Cost > 0 }) {
		tasks += waitingTasks
	}
	return tasks
}

// localVenue leaves half of the memory to real work.
func localVenue(code *linker.Linker, definition pipeline.Definition, recording *pipeline.Recording) *understudy.Venue {
	return understudy.New(understudy.Options{
		Definition: definition, Module: code.Binaries()[definition.Code.ModuleHash()], Recording: recording,
		Memory: defaultBudget() / 2, Scratch: temporaryDirectory(),
	})
}

// serveTrial is Main for a process that a localVenue has started.
func serveTrial(ctx context.Context, code *linker.Linker) int {
	boundGarbage()
	if err := understudy.Serve(ctx, code); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return statusFailed
	}
	return 0
}
