package client

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

func historyCommand() *cli.Command {
	return definition{
		name: "history", usage: "print a pipeline's past load as CSV, or teach it more",
		arguments: "NAME", optional: "FILE|URL",
		details: "The load is the records that arrive at all its sources together, and its forecasts learn from it.\n" +
			"It comes from a CSV file or from Prometheus. A bearer token for Prometheus is read from " + history.TokenVariable + ".",
		example: "history subreddit-activity load.csv --per step",
		flags: append(command.HistoryFlags(),
			&cli.StringFlag{Name: "data", Usage: "print what a tsalps run that has ended kept in `DIR`, and ask no cluster"}),
		action: func(s *session) error {
			if s.NArg() == 1 {
				return printHistory(s)
			}
			if s.IsSet("data") {
				return command.Misuse(s.Context, "--data only prints: give a run its history with 'tsalps run --history'")
			}
			series, err := command.LoadHistory(s.Context, s.argument(1))
			if err != nil {
				return err
			}
			return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
				return client.Learn(ctx, s.argument(0), history.Of(series))
			})
		},
	}.build()
}

func printHistory(s *session) error {
	if err := command.RefuseHistoryFlags(s.Context, "a FILE or URL to read"); err != nil {
		return err
	}
	past, err := findHistory(s)
	switch {
	case err != nil:
		return err
	case s.json:
		return screen.PrintJSON(s.App.Writer, past)
	case !slices.ContainsFunc(past.Rates, func(rate *float64) bool { return rate != nil }):
		s.warn("%s has no history yet: it gains a row every %v while records arrive", s.argument(0), display.Span(past.StepSeconds))
	}
	return past.WriteCSV(s.App.Writer)
}

func findHistory(s *session) (history.History, error) {
	if !s.IsSet("data") {
		client, err := s.connect()
		if err != nil {
			return history.History{}, err
		}
		return client.History(s.Context.Context, s.argument(0))
	}
	store, err := raftstore.Reopen(s.String("data"))
	if err != nil {
		return history.History{}, err
	}
	series, err := controller.StoredHistory(s.Context.Context, store, s.argument(0))
	return history.Of(series), errors.Join(err, store.Close())
}
