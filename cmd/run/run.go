// Package run runs pipelines in this process, with no cluster: the run command, and what the Go API embeds.
package run

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/check"
	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// Command returns tsalps run.
func Command() *cli.Command {
	return &cli.Command{
		Name:        "run",
		Usage:       "run a pipeline file in this process",
		ArgsUsage:   "FILE",
		Description: "Example: INPUT=README.md tsalps run examples/wordcount.yaml",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "listen", Usage: "serve the dashboard, the API and /metrics at `ADDR`, such as 127.0.0.1:7070"},
			&cli.StringFlag{Name: "data", Usage: "take checkpoints in `DIR`, and go on from the last one there"},
			&cli.BoolFlag{Name: "overwrite", Usage: "replace the part files of an earlier run", DisableDefaultText: true},
			&cli.BoolFlag{Name: "append", Usage: "add to the output of an earlier run", DisableDefaultText: true},
			memory.Flag(),
		}, historyFlags()...),
		Action: run,
	}
}

func run(c *cli.Context) (err error) {
	options := dataplane.Options{Stdin: c.App.Reader, Stdout: c.App.Writer, Code: command.Linker(c), Watcher: new(follow.Watcher)}
	switch {
	case c.Bool("overwrite") && c.Bool("append"):
		return command.Misuse(c, "choose either --overwrite or --append")
	case c.Bool("overwrite"):
		options.Existing = file.Replace
	case c.Bool("append"):
		options.Existing = file.Append
	}
	options.Code.WillRun = true
	memory.BoundGarbage()
	if options.Memory, err = memory.OpenBudget(c, c.String("data")); err != nil {
		return err
	}
	defer options.Memory.Close()
	definitions, shared, err := load(c)
	if err != nil {
		return err
	}
	saved, err := openStorage(c.Context, c.String("data"))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, saved.close()) }()
	store := saved.store

	jobs, err := arrange(c, store, definitions, shared)
	if err != nil {
		return err
	}
	specs := jobs.Specs
	past, err := loadHistory(c, specs)
	if err != nil {
		return err
	}
	report := newReporter(c, specs)
	if jobs.Forgotten > 0 {
		report.messages.Printf("forgetting the state of %s that the file no longer has", plural.Count(jobs.Forgotten, "pipeline"))
	}
	defer report.showProgress(specs)()
	options.Stdout = report.console.Beside(options.Stdout)
	launcher := &launcher{storage: saved, host: lone.New(store), options: options, reporter: report, interrupted: c.Context}
	launcher.control = controller.New(store, controller.Options{
		History: past, OnObservation: launcher.observed, OnDecision: report.decided,
	})
	stopServing, err := launcher.serve(c, specs)
	if err != nil {
		return err
	}
	defer stopServing()
	runs, err := launcher.startAll(c.Context, specs)
	if err != nil {
		return err
	}
	defer launcher.tuneAll(runs, definitions)()
	return launcher.awaitAll(runs)
}

// load reads and checks the file of a run, and reports whether some of its pipelines make a group.
func load(c *cli.Context) (definitions []pipeline.Definition, shared bool, err error) {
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

func arrange(c *cli.Context, store *raftstore.Store, definitions []pipeline.Definition, shared bool) (lone.Jobs, error) {
	jobs, err := lone.Arrange(c.Context, store, lone.Run{
		Definitions: definitions, Shared: shared, Resumable: c.String("data") != "", Steered: c.IsSet("listen"),
	})
	if err == nil && shared && len(jobs.Alone) > 1 { // Their paths were checked as those of a group, which they are not in.
		_, err = command.ParseEach(c, jobs.Alone)
	}
	return jobs, err
}
