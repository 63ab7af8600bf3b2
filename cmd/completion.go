package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/complete"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/transport"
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
				return misuse(c, "completion takes one of "+suggest.List(complete.Shells()))
			}
			script, known := complete.Script(c.Args().First())
			if !known {
				return cli.Exit(suggest.Unknown("shell", c.Args().First(), complete.Shells()), statusUsage)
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
		servers, badAddress := parseAddresses(cmp.Or(line.Flags["server"], os.Getenv(serverVariable), defaultServer))
		secret, noSecret := transport.LoadSecret()
		if client, err := api.NewClient(servers, secret); cmp.Or(badAddress, noSecret, err) == nil {
			return namesOf(ctx, client, placeholder, line)
		}
	}
	return nil
}

// namesOf returns none where a request fails.
func namesOf(ctx context.Context, client *api.Client, placeholder string, line complete.Line) (names []string) {
	switch placeholder {
	case "NAME":
		names = pipelineNames(ctx, client, line.Word)
	case "WORKER", "MEMBER":
		members, _ := client.Members(ctx)
		for _, worker := range members.Workers {
			names = append(names, worker.Name)
		}
		for _, server := range members.Servers {
			if placeholder == "MEMBER" {
				names = append(names, server.Name)
			}
		}
	default:
		status, _ := client.Status(ctx, line.Arguments[0])
		for _, stage := range status.Stages {
			if placeholder == "STEP" {
				names = append(names, stage.Steps...)
				continue
			}
			for _, task := range stage.Tasks {
				names = append(names, task.ID)
			}
		}
	}
	return names
}

// pipelineNames returns the first that start with a word. A shell fills in what all its candidates
// start with, so where there are more it adds one for each way in which those part from the first.
func pipelineNames(ctx context.Context, client *api.Client, word string) (names []string) {
	const mostNames = 200
	for query, common := (view.Query{Prefix: word, Limit: mostNames}), ""; ; query.Limit = 1 {
		page, _ := client.Page(ctx, query)
		for i := range page {
			if names = append(names, page[i].Name); len(names) == 1 {
				common = names[0]
			}
			for !strings.HasPrefix(page[i].Name, common) {
				common = strings.ToValidUTF8(common[:len(common)-1], "")
			}
		}
		if query.After = common + string(unicode.MaxRune); len(page) != query.Limit || common == word {
			return names
		}
	}
}
