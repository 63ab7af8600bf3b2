package client

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
)

func freezeCommand() *cli.Command {
	return definition{
		name: "freeze", usage: "keep the controller from scaling any pipeline",
		details: "Pipelines still recover from failures, and rescale, migrate, drain and apply still work.",
		example: "freeze --for 2h", flags: []cli.Flag{expiryFlag("let scaling go on")},
		action: func(s *session) error {
			expiry, err := expiryOf(s)
			if err != nil {
				return err
			}
			return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
				return client.Freeze(ctx, expiry)
			})
		},
	}.build()
}

func unfreezeCommand() *cli.Command {
	return definition{
		name: "unfreeze", usage: "let the controller scale pipelines again", example: "unfreeze",
		action: func(s *session) error { return order(s, (*api.Client).Unfreeze) },
	}.build()
}

func expiryFlag(ending string) cli.Flag {
	return &cli.StringFlag{Name: "for", Usage: ending + " after `TIME`, such as 45m, 2h or 7d", DefaultText: "until it is undone"}
}

// expiryOf refuses an empty --for, as an unset variable gives, which would otherwise last for ever.
func expiryOf(s *session) (view.Expiry, error) {
	if _, err := pipeline.ParsePeriod(s.String("for")); err != nil && s.IsSet("for") {
		return view.Expiry{}, command.Misuse(s.Context, "--for: "+err.Error())
	}
	return view.Expiry{For: s.String("for")}, nil
}
