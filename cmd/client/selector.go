package client

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
)

func selectorFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "selector", Aliases: []string{"l"}, Usage: usage + " `LABELS`, such as site=north,tier!=test"}
}

// selector refuses one that is given and empty, as an unset variable makes it, which would match every pipeline.
func (s *session) selector() (string, error) {
	text := s.String("selector")
	switch selector, err := label.ParseSelector(text); {
	case err != nil:
		return "", command.Misuse(s.Context, "--selector: "+err.Error())
	case selector.Empty() && s.IsSet("selector"):
		return "", command.Misuse(s.Context, "--selector is empty: name some labels, as in site=north")
	default:
		return text, nil
	}
}

// ordering is a request that changes the pipelines which a name or a selector picks.
type ordering = func(*api.Client, context.Context, string) (view.Outcome, error)

// orderSome is order for a command that takes a name or a selector.
func orderSome(s *session, byName, bySelector ordering) error {
	selector, err := s.selector()
	switch {
	case err != nil:
		return err
	case (selector == "") == (s.NArg() == 0):
		return command.Misuse(s.Context, fmt.Sprintf(
			"%s takes NAME or a selector, as in 'tsalps %[1]s subreddit-activity' or 'tsalps %[1]s -l site=north'", s.Command.Name))
	case selector == "":
		return order(s, about(s, byName))
	default:
		return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
			return bySelector(client, ctx, selector)
		})
	}
}
