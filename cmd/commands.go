package cmd

import (
	"io"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/audit"
	"github.com/tsalps/tsalps/cmd/check"
	"github.com/tsalps/tsalps/cmd/client"
	"github.com/tsalps/tsalps/cmd/daemon"
	"github.com/tsalps/tsalps/cmd/experiment"
	"github.com/tsalps/tsalps/cmd/run"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/cmd/simulate"
	"github.com/tsalps/tsalps/cmd/tune"
)

// commands returns them all. The help lists the groups in the order of the alphabet.
func commands() []*cli.Command {
	return slices.Concat(
		group("Getting started", demoCommand(), initCommand(), check.Command(), run.Command()),
		group("Looking at pipelines", client.LookingCommands()...),
		group("Managing pipelines", client.ManagingCommands()...),
		group("Operating a cluster", daemon.ServerCommand(), daemon.WorkerCommand(), client.DrainCommand(), clusterCommand()),
		group("Planning", audit.Command(), simulate.Command(), tune.Command(), simulate.ForecastCommand(), experiment.Command()),
		group("Setting up", completionCommand(), schemaCommand(), versionCommand()),
	)
}

func group(title string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = title
	}
	return commands
}

func clusterCommand() *cli.Command {
	return &cli.Command{
		Name: "cluster", Usage: "look after the servers and workers", Description: "Example: tsalps cluster members",
		Subcommands: append(client.ClusterCommands(), daemon.RecoverCommand()),
	}
}

// helpLast reads "help COMMAND" as "COMMAND --help".
func helpLast(args []string) []string {
	if len(args) > 1 && args[0] == "help" {
		return append(slices.Clone(args[1:]), "--help")
	}
	return args
}

// printHelp wraps the help at the width of a terminal.
func printHelp(out io.Writer, template string, command any) {
	width := screen.Medium(out).Width
	if width == 0 {
		width = math.MaxInt16
	}
	cli.HelpPrinterCustom(out, template, command, map[string]any{"wrapAt": func() int { return width }})
}
