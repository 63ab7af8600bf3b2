// Package cmd is the tsalps command line: flags, wiring and printing.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/understudy"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline/code"
)

// The exit statuses that scripts rely on.
const (
	statusFailed   = 1
	statusUsage    = 2
	statusRejected = 3
)

// Main runs the command in args, which starts with the program's name, and returns the exit status.
// Pipelines can call the units.
func Main(args []string, units ...code.Unit) int {
	found, err := linker.New(units)
	if err != nil {
		fmt.Fprintln(os.Stderr, "tsalps:", display.InertLines(err.Error()))
		return statusFailed
	}
	// A closed pipe should be an error to report, not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := untilInterrupted(context.Background())
	defer stop()
	if len(args) > 2 && args[1] == completing {
		printCandidates(ctx, args[2:])
		return 0
	}
	if len(args) == 2 && args[1] == understudy.Command {
		return serveTrial(ctx, found)
	}

	app := &cli.App{
		Name:        "tsalps",
		Usage:       "run stream pipelines that size themselves",
		Description: "New here? Try 'tsalps demo'. 'tsalps COMMAND --help' has an example of each command.",
		Commands:    commands(),
		Action:      unknownCommand,
		Metadata:    map[string]any{linkerKey: found},
		Version:     thisBuild().String(),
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
		fmt.Fprintln(os.Stderr, "tsalps:", display.InertLines(advised(message)))
	}
	if exit, ok := errors.AsType[cli.ExitCoder](err); ok {
		return exit.ExitCode()
	}
	return statusFailed
}

func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
