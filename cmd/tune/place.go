package tune

import (
	"runtime"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/localtrial"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// subject is the real pipeline, and how copies of it are to be tried.
type subject struct {
	definition pipeline.Definition
	spec       *pipeline.Spec
	recording  *pipeline.Recording
	procedure  trial.Procedure
	// searched says that the configurations are a search's, and not listed by the user.
	searched bool
}

// place is where the tune command has its trials run.
type place struct {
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

func openPlace(c *cli.Context, t subject) (place, error) {
	switch {
	case t.spec.Flink != nil:
		return flinkTrials(c, t)
	case c.IsSet("server"):
		return clusterTrials(c, t)
	default:
		return localTrials(c, t), nil
	}
}

func localTrials(c *cli.Context, t subject) place {
	const longestCheckpoint = 2 * time.Second // Each interval is waited for twice.
	cores := runtime.GOMAXPROCS(0)
	limits := search.Limits{Tasks: localtrial.Room(t.spec), Checkpoint: max(longestCheckpoint, t.procedure.Window)}
	smallest, runner := trial.Even(t.spec, 1), localtrial.For(command.Linker(c), t.definition, t.recording)
	runner.Fixes = true
	return place{
		try: t.procedure.In(runner), where: "on this machine", space: search.NewSpace(t.spec, limits), budget: time.Minute,
		abreast: cores / localtrial.CoresFor(t.spec, func(stage int) int { return smallest.Tasks[stage] }),
	}
}
