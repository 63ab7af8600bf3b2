package cmd

import (
	"fmt"
	"slices"
	"strconv"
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
			return command.Misuse(c, strings.Replace(fault, " flag -", " --", 1)+": write "+valueOf(flag))
		}
		names = append(names, "--"+flag.Names()[0])
	}
	if unknown {
		return command.Misuse(c, unknownFlag(typed, names))
	}
	return command.Misuse(c, err.Error())
}

// unknownFlag is given the name with no dashes.
func unknownFlag(typed string, names []string) string {
	switch _, err := strconv.ParseFloat(typed, 64); {
	case err == nil:
		return fmt.Sprintf("no argument can be negative, as -%s is", typed)
	case typed == "f":
		return "there is no flag -f; name the file without it"
	case typed == "json" && slices.Contains(names, "--output"):
		return "there is no flag --json; write -o json"
	case len(typed) == 1:
		return fmt.Sprintf(`unknown flag "-%s"; choose from %s`, typed, suggest.List(names))
	}
	return suggest.Unknown("flag", "--"+typed, names)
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
	case counterpart(typed) != "":
		return cli.Exit(fmt.Sprintf("unknown command %q; %s", typed, counterpart(typed)), command.StatusUsage)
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

// counterpart says what does the work of a command that other tools have. The nearest spelling may do the opposite.
func counterpart(name string) string {
	switch name {
	case "ls", "ps", "get":
		return "'tsalps list' shows the pipelines, and 'tsalps cluster members' the servers and workers"
	case "logs", "describe":
		return "'tsalps status', 'tsalps explain' and 'tsalps rejects' tell of a pipeline"
	case "restart":
		return "run 'tsalps stop' and then 'tsalps start'"
	case "undrain", "uncordon":
		return "a drained worker takes tasks again once its process is restarted"
	}
	return ""
}
