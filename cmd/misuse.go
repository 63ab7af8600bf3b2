package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// reportMisuse makes a wrong flag or subcommand a short message and StatusUsage, in place of the whole help.
func reportMisuse(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand = badFlag, true
		if command.Action == nil {
			command.Action = unknownCommand
		}
		reportMisuse(command.Subcommands)
	}
}

// badFlag rewords what the flag package says, which is all that it tells of a fault.
func badFlag(c *cli.Context, err error, _ bool) error {
	typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	var names []string
	for _, flag := range c.Command.Flags {
		if fault, bad := strings.CutSuffix(err.Error(), ": parse error"); bad && namesFlag(fault, flag) {
			return command.Misuse(c, fault+": write "+valueOf(flag))
		}
		names = append(names, "--"+flag.Names()[0])
	}
	if unknown {
		return command.Misuse(c, suggest.Unknown("flag", "--"+typed, names))
	}
	return command.Misuse(c, err.Error())
}

func namesFlag(fault string, flag cli.Flag) bool {
	return slices.ContainsFunc(flag.Names(), func(name string) bool { return strings.HasSuffix(fault, " -"+name) })
}

func valueOf(flag cli.Flag) string {
	switch flag.(type) {
	case *cli.DurationFlag:
		return "a time with its unit, such as 90s or 5m"
	case *cli.UintFlag, *cli.Uint64Flag:
		return "a whole number from 0 up"
	case *cli.IntFlag, *cli.Int64Flag:
		return "a whole number"
	case *cli.BoolFlag:
		return "the flag alone"
	default:
		return "a number"
	}
}

func unknownCommand(c *cli.Context) error {
	typed := c.Args().First()
	switch {
	case !c.Args().Present() || typed == "help":
		return cli.ShowSubcommandHelp(c)
	case strings.HasSuffix(typed, ".yaml") || strings.HasSuffix(typed, ".yml"):
		return cli.Exit(fmt.Sprintf("a command comes before the file, as in 'tsalps run %s'", typed), command.StatusUsage)
	}
	var names []string
	for _, known := range c.Command.Subcommands {
		if known.Command(typed) != nil {
			return command.Misuse(c, fmt.Sprintf("unknown command %q; did you mean %q?", typed, known.Name+" "+typed))
		}
		names = append(names, known.Name)
	}
	return command.Misuse(c, suggest.Unknown("command", typed, names))
}
