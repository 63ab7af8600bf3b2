package client

import (
	"context"
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
)

func stopCommand() *cli.Command {
	return definition{
		name: "stop", usage: "stop a pipeline and keep its state", optional: "NAME", example: "stop subreddit-activity",
		flags:  []cli.Flag{selectorFlag("stop all pipelines with")},
		action: func(s *session) error { return orderSome(s, (*api.Client).Stop, (*api.Client).StopAll) },
	}.build()
}

func startCommand() *cli.Command {
	return definition{
		name: "start", usage: "have a stopped or failed pipeline go on from its checkpoint", optional: "NAME",
		example: "start subreddit-activity", flags: []cli.Flag{selectorFlag("start all pipelines with")},
		action: func(s *session) error {
			return orderSome(s, func(client *api.Client, ctx context.Context, name string) (view.Outcome, error) {
				outcome, err := client.Start(ctx, name)
				if err == nil && outcome.Warning == "" {
					err = watchStart(s, client, name)
				}
				return outcome, err
			}, func(client *api.Client, ctx context.Context, selector string) (view.Outcome, error) {
				outcome, err := client.StartAll(ctx, selector)
				if err == nil {
					err = watchCrowd(s, client, selector, func(string) bool { return true })
				}
				return outcome, err
			})
		},
	}.build()
}

func deleteCommand() *cli.Command {
	return definition{
		name: "delete", usage: "delete a pipeline with its state and rejects", optional: "NAME",
		details: "What it has written stays.", example: "delete subreddit-activity",
		flags: []cli.Flag{
			selectorFlag("delete all pipelines with"),
			&cli.BoolFlag{
				Name: "discard-backlog", DisableDefaultText: true, Usage: "give up the undelivered rows of sick or stopped members",
			},
		},
		action: func(s *session) error {
			discard := s.Bool("discard-backlog")
			return orderSome(s, func(client *api.Client, ctx context.Context, name string) (view.Outcome, error) {
				return client.Delete(ctx, name, discard)
			}, func(client *api.Client, ctx context.Context, selector string) (view.Outcome, error) {
				return client.DeleteAll(ctx, selector, discard)
			})
		},
	}.build()
}

func rescaleCommand() *cli.Command {
	return definition{
		name: "rescale", usage: "pin the number of tasks of a step's stage, or hand it back", arguments: "NAME STEP N|auto",
		details: "Records keep flowing. It waits out a recovery, and returns when the state has moved.",
		example: "rescale subreddit-activity activity 4 --for 2h", flags: []cli.Flag{expiryFlag("hand the stage back")},
		action: func(s *session) error {
			expiry, err := expiryOf(s)
			if err != nil {
				return err
			}
			rescaling := view.Rescaling{Step: s.argument(1), Expiry: expiry}
			if size := s.argument(2); size == "auto" && expiry.For != "" {
				return command.Misuse(s.Context, "--for goes with a number of tasks, not with auto")
			} else if size != "auto" {
				if rescaling.Tasks, err = strconv.Atoi(size); err != nil || rescaling.Tasks < 1 {
					return command.Misuse(s.Context, fmt.Sprintf("the size is a number from 1 up, or auto, not %q", size))
				}
			}
			return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
				return client.Rescale(ctx, s.argument(0), rescaling)
			})
		},
	}.build()
}

func migrateCommand() *cli.Command {
	return definition{
		name: "migrate", usage: "move a task, with its state, to a worker", arguments: "NAME TASK WORKER",
		details: "'tsalps status NAME' lists the tasks. It returns when the state has moved.",
		example: "migrate subreddit-activity activity/0 w2",
		action: func(s *session) error {
			return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
				return client.Migrate(ctx, s.argument(0), api.Migration{Task: s.argument(1), Worker: s.argument(2)})
			})
		},
	}.build()
}

// DrainCommand returns tsalps drain.
func DrainCommand() *cli.Command {
	return definition{
		name: "drain", usage: "move all tasks off a worker", arguments: "WORKER",
		details: "It returns when they have moved. The worker gets no more until its process starts again.", example: "drain w2",
		action: func(s *session) error { return order(s, about(s, (*api.Client).Drain)) },
	}.build()
}
