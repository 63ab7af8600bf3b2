package cmd

import (
	"io"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/screen"
)

// commands returns them all. The help lists the groups in the order of the alphabet.
func commands() []*cli.Command {
	return slices.Concat(
		group("Getting started", demoCommand(), initCommand(), checkCommand(), runCommand()),
		group("Looking at pipelines",
			dashboardCommand(), topCommand(), listCommand(), statusCommand(), explainCommand(), tailCommand(), rejectsCommand()),
		group("Managing pipelines",
			planCommand(), applyCommand(), stopCommand(), startCommand(), deleteCommand(),
			rescaleCommand(), migrateCommand(), freezeCommand(), unfreezeCommand(), historyCommand()),
		group("Operating a cluster", serverCommand(), workerCommand(), drainCommand(), clusterCommand()),
		group("Planning", auditCommand(), simulateCommand(), tuneCommand(), forecastCommand(), experimentCommand()),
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
		Subcommands: []*cli.Command{
			membersCommand(), removeCommand(), backupCommand(), restoreCommand(), recoverCommand(), tokenCommand(),
		},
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
