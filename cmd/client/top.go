package client

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/cmd/top"
)

func topCommand() *cli.Command {
	return definition{
		name: "top", usage: "watch all pipelines live, or one with its stages", optional: "NAME",
		details: "The arrow keys move, Enter opens a pipeline, Esc goes back, / searches and q quits.\n" +
			"With -o json, or with no terminal, it prints one frame.",
		example: "top subreddit-activity", flags: []cli.Flag{selectorFlag("list only the pipelines with")}, action: watchTop,
	}.build()
}

func watchTop(s *session) (err error) {
	selector, err := s.selector()
	if err != nil {
		return err
	}
	client, err := s.connect()
	if err != nil {
		return err
	}
	first, err := top.Take(s.Context.Context, client, top.Focus{Name: s.argument(0), Selector: selector})
	switch {
	case err != nil:
		return err
	case s.json:
		return screen.PrintJSON(s.App.Writer, first)
	case !screen.CanDraw(os.Stdout) || !screen.IsTerminal(os.Stdin):
		_, err = fmt.Fprintln(s.App.Writer, strings.Join(first.Lines(screen.Medium(s.App.Writer)), "\n"))
		return err
	}
	terminal, err := screen.TakeOver(os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, terminal.Close()) }()
	return top.Watch(s.Context.Context, client, first, terminal)
}
