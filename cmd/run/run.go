// Package run runs pipelines in this process, with no cluster: the run command, and what the Go API embeds.
package run

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/statemgr/blob"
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
	options := dataplane.Options{Stdin: c.App.Reader, Stdout: c.App.Writer, Code: command.Linker(c), Watcher: new(file.Watcher)}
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
	definitions, shared, err := loadRun(c)
	if err != nil {
		return err
	}
	store, err := lone.Open(c.Context, c.String("data"))
	if err != nil {
		return err
	}
	defer func() {
		if closing := store.Close(); err == nil {
			err = closing
		}
	}()

	specs, dropped, err := arrangeRun(c, store, definitions, shared)
	if err != nil {
		return err
	}
	past, err := loadHistory(c, specs)
	if err != nil {
		return err
	}
	narrator := newReporter(c, specs)
	if dropped > 0 {
		narrator.messages.Printf("forgetting the state of %s that the file no longer has", display.Counted(int64(dropped), "pipeline"))
	}
	defer narrator.showProgress(specs)()
	options.Stdout = narrator.console.Beside(options.Stdout)
	launcher := &launcher{store: store, host: lone.New(store), options: options, reporter: narrator, interrupted: c.Context}
	launcher.control = controller.New(store, controller.Options{
		History: past, OnObservation: launcher.observed, OnDecision: narrator.decided,
	})
	stopServing, err := launcher.serve(c, specs)
	if err != nil {
		return err
	}
	defer stopServing()
	if data := c.String("data"); data != "" {
		if launcher.blobs, err = blob.Open(filepath.Join(data, "checkpoints")); err != nil {
			return err
		}
		launcher.spools = spool.NewSet(filepath.Join(data, "spool"))
		defer launcher.spools.Close() //nolint:errcheck // What it had accepted is on disk already.
	}
	runs, err := launcher.startAll(c.Context, specs)
	if err != nil {
		return err
	}
	defer launcher.tuneAll(runs, definitions)()
	return launcher.awaitAll(runs)
}
