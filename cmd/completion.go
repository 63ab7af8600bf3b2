package cmd

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/client"
	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/complete"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

const (
	// completing is the first argument with which a shell's script asks for candidates.
	completing = "__complete"
	// completionPatience is how long a press of the tab key waits for a cluster.
	completionPatience = 500 * time.Millisecond
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the script for completion in bash, zsh or fish", ArgsUsage: "SHELL",
		Description: "Load it from the shell's startup file:\n" +
			"  bash:  eval \"$(tsalps completion bash)\"\n" +
			"  zsh:   eval \"$(tsalps completion zsh)\"\n" +
			"  fish:  tsalps completion fish | source\n\n" +
			"Example: tsalps completion fish > ~/.config/fish/completions/tsalps.fish",
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return command.Misuse(c, "completion takes one of "+suggest.List(complete.Shells()))
			}
			script, known := complete.Script(c.Args().First())
			if !known {
				return cli.Exit(suggest.Unknown("shell", c.Args().First(), complete.Shells()), command.StatusUsage)
			}
			_, err := c.App.Writer.Write(script)
			return err
		},
	}
}

// printCandidates answers a shell's script. It is silent about whatever goes wrong.
func printCandidates(ctx context.Context, words []string) {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	lookup := func(placeholder string, line complete.Line) []string { return candidatesFor(ctx, placeholder, line) }
	for _, candidate := range complete.Answer(commands(), words, lookup) {
		fmt.Println(candidate)
	}
}

func candidatesFor(ctx context.Context, placeholder string, line complete.Line) []string {
	switch placeholder {
	case "SHELL":
		return complete.Shells()
	case "--FORMAT":
		return []string{"text", "json"}
	case "N|auto":
		return []string{"auto"}
	case "NAME", "STEP", "TASK", "WORKER", "MEMBER":
		if cluster, err := command.ConnectNow(line.Flags["server"]); err == nil {
			return client.Names(ctx, cluster, placeholder, line)
		}
	}
	return nil
}
