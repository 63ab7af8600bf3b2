// Package cmd is the tsalps command line: flags, wiring and printing. It has the list of commands and the
// smallest of them. Each family of the others has a package, and package command has what they share.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/localtrial"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline/code"
)

// Main runs the command in args, which starts with the program's name, and returns the exit status.
// Pipelines can call the units.
func Main(args []string, units ...code.Unit) int {
	found, err := linker.New(units)
	if err != nil {
		fmt.Fprintln(os.Stderr, "tsalps:", display.InertLines(err.Error()))
		return command.StatusFailed
	}
	// A closed pipe should be an error to report, not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := command.UntilInterrupted(context.Background())
	defer stop()
	if len(args) > 2 && args[1] == completing {
		printCandidates(ctx, args[2:])
		return 0
	}
	if len(args) == 2 && args[1] == localtrial.Command {
		return serveTrial(ctx, found)
	}

	app := &cli.App{
		Name:        "tsalps",
		Usage:       "run stream pipelines that size themselves",
		Description: "New here? Try 'tsalps demo'. 'tsalps COMMAND --help' has an example of each command.",
		Commands:    commands(),
		Action:      unknownCommand,
		Metadata:    map[string]any{command.LinkerKey: found},
		Version:     command.ThisBuild().String(),
		// The library's help command would answer a wrong topic with the status that means rejects.
		HideHelpCommand: true,
		// Main prints errors and picks the status itself.
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError:   badFlag,
	}
	reportMisuse(app.Commands)
	cli.HelpPrinter = printHelp
	err = app.RunContext(ctx, append(args[:1:1], flagsFirst(app.Commands, helpLast(args[1:]))...))
	if err == nil {
		return 0
	}
	if message := err.Error(); message != "" {
		fmt.Fprintln(os.Stderr, "tsalps:", display.InertLines(command.Advised(message)))
	}
	if exit, ok := errors.AsType[cli.ExitCoder](err); ok {
		return exit.ExitCode()
	}
	return command.StatusFailed
}

// serveTrial is Main for a process that a localtrial.Runner has started.
func serveTrial(ctx context.Context, code *linker.Linker) int {
	memory.BoundGarbage()
	if err := localtrial.Serve(ctx, code); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return command.StatusFailed
	}
	return 0
}
