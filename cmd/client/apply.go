package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// fewPipelines is the most that a command tells of one by one.
const fewPipelines = 20

func submissionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{
			Name: "discard-state", DisableDefaultText: true,
			Usage: "accept an edit that loses state, or start a failed pipeline again with none",
		},
		&cli.BoolFlag{
			Name: "prune", DisableDefaultText: true, Usage: "delete the pipelines that --selector matches and that the file does not have",
		},
		selectorFlag("prune only pipelines with"),
	}
}

func planCommand() *cli.Command {
	return definition{
		name: "plan", usage: "show what applying a pipeline file would change", arguments: "FILE",
		details: "It says of each step whether its state is kept, and changes nothing. Of many pipelines it gives a summary.",
		example: "plan examples/subreddit-activity.yaml", flags: submissionFlags(),
		action: func(s *session) error {
			return submit(s, "planning", (*api.Client).Plan, func(text *screen.Page, changes []cluster.Change) {
				printPlan(text, changes, s.Bool("discard-state"))
			}, nil)
		},
	}.build()
}

func applyCommand() *cli.Command {
	return definition{
		name: "apply", usage: "create or edit the pipelines of a file", arguments: "FILE",
		details: "An edit keeps state, positions, sizes and pins.\n" +
			"Relative paths start here, and the workers must see the same files.\n" +
			"To have the file replace all pipelines with a label: tsalps apply rules.yaml --prune -l fleet=pumps",
		example: "apply examples/subreddit-activity.yaml", flags: submissionFlags(),
		action: func(s *session) error {
			var failure error
			err := submit(s, "applying", (*api.Client).Apply, printApplied, func(client *api.Client, changes []cluster.Change) {
				failure = watchApplied(s, client, changes)
			})
			return cmp.Or(err, failure)
		},
	}.build()
}

type submitter func(*api.Client, context.Context, cluster.Submission) ([]cluster.Change, error)

// submit sends the file. It calls watch, unless that is nil, before it prints the answer.
func submit(
	s *session, doing string, send submitter, asText func(*screen.Page, []cluster.Change), watch func(*api.Client, []cluster.Change),
) (err error) {
	submission := cluster.Submission{DiscardState: s.Bool("discard-state"), Prune: s.Bool("prune")}
	if submission.Selector, err = s.selector(); err != nil {
		return err
	}
	if submission.Prune != (submission.Selector != "") {
		return command.Misuse(s.Context, "--prune and --selector go together, as in --prune -l fleet=pumps")
	}
	console := screen.NewConsole(s.App.ErrWriter)
	console.While("reading "+s.argument(0), func() { submission.Pipelines, err = command.LoadDefinitions(s.Context) })
	if err != nil {
		return err
	}
	submission.Modules = command.Linker(s.Context).Binaries()
	err = show(s, func(client *api.Client, ctx context.Context) (changes []cluster.Change, err error) {
		console.While(fmt.Sprint(doing, " ", plural.Count(len(submission.Pipelines), "pipeline")), func() {
			changes, err = send(client, ctx, submission)
		})
		warnOf(s, changes)
		if err == nil && watch != nil {
			watch(client, changes)
		}
		return changes, err
	}, asText)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusUnprocessableEntity {
		return cli.Exit(err, command.StatusUsage)
	}
	return err
}

// warnOf prints the warnings of the first few changes that have one.
func warnOf(s *session, changes []cluster.Change) {
	warned := 0
	for _, change := range changes {
		if change.Warning != "" && warned < namedExamples {
			s.warn("%s", change.Warning)
			warned++
		}
	}
}

func watchApplied(s *session, client *api.Client, changes []cluster.Change) error {
	var names []string
	for _, change := range changes {
		if change.Effect != cluster.Delete {
			names = append(names, change.Name)
		}
	}
	if len(names) <= fewPipelines {
		return watchStart(s, client, names...)
	}
	return watchCrowd(s, client, "", func(name string) bool { return slices.Contains(names, name) })
}
