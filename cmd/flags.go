package cmd

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/client"
)

// flagsFirst moves a command's flags before its arguments, because urfave/cli stops reading flags at the first argument.
func flagsFirst(commands []*cli.Command, args []string) []string {
	args = commandFirst(args)
	named := slices.IndexFunc(commands, func(command *cli.Command) bool { return len(args) > 0 && command.HasName(args[0]) })
	if named < 0 {
		return args
	}
	command, ordered := commands[named], args[:1:1]
	if len(command.Subcommands) > 0 {
		return append(ordered, flagsFirst(command.Subcommands, args[1:])...)
	}
	var arguments []string
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(ordered, []string{"--"}, arguments, rest[1:])
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			arguments = append(arguments, arg)
		case !takesValue(command.Flags, strings.TrimLeft(arg, "-")):
			ordered = append(ordered, arg)
		case len(rest) == 1:
			// Left last, it is reported as lacking its value.
			return append(ordered, arg)
		default:
			ordered, rest = append(ordered, arg, rest[1]), rest[1:]
		}
	}
	return append(ordered, arguments...)
}

// commandFirst moves a command's name before the flags that all client commands share.
func commandFirst(args []string) []string {
	name := 0
	for name < len(args) && strings.HasPrefix(args[name], "-") {
		flag, _, joined := strings.Cut(strings.TrimLeft(args[name], "-"), "=")
		if !takesValue(client.Flags(), flag) {
			return args
		}
		if name++; !joined {
			name++
		}
	}
	if name >= len(args) {
		return args
	}
	return slices.Concat(args[name:name+1], args[:name], args[name+1:])
}

func takesValue(flags []cli.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(flag cli.Flag) bool {
		documented, ok := flag.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(flag.Names(), name)
	})
}
