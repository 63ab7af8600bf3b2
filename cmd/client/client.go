// Package client has the commands that ask a cluster, or a run that listens, through the API.
package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// definition describes a command that asks a cluster.
type definition struct {
	name, usage string
	// arguments names them all, as in "NAME STEP", but for a last one that is optional.
	arguments, optional string
	// details goes in the help before the example, which follows "tsalps".
	details, example string
	flags            []cli.Flag
	action           func(*session) error
}

// Flags returns those that all client commands have.
func Flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "server", Value: command.DefaultServer, EnvVars: []string{command.ServerVariable}, Usage: "ask any of `ADDR[,ADDR]`",
		},
		command.OutputFlag(),
	}
}

func (d definition) build() *cli.Command {
	return &cli.Command{
		Name: d.name, Usage: d.usage, ArgsUsage: d.synopsis(),
		Description: strings.TrimSpace(d.details + "\n\nExample: tsalps " + d.example),
		Flags:       append(d.flags, Flags()...),
		Action:      d.run,
	}
}

func (d definition) synopsis() string {
	if d.optional == "" {
		return d.arguments
	}
	return strings.TrimSpace(fmt.Sprintf("%s [%s]", d.arguments, d.optional))
}

func (d definition) run(c *cli.Context) error {
	least, most := len(strings.Fields(d.arguments)), len(strings.Fields(d.synopsis()))
	if c.NArg() < least || c.NArg() > most || slices.Contains(c.Args().Slice(), "") {
		return command.Misuse(c, fmt.Sprintf("%s takes %s, as in 'tsalps %s'",
			d.name, cmp.Or(d.synopsis(), "no arguments"), d.example))
	}
	asJSON, err := command.WantsJSON(c)
	if err != nil {
		return err
	}
	servers, err := command.ParseAddresses(cmp.Or(c.String("server"), command.DefaultServer))
	if err != nil {
		return command.Misuse(c, "--server or TSALPS_SERVER: "+err.Error())
	}
	return d.action(&session{Context: c, servers: servers, json: asJSON})
}

// session is one run of a client command.
type session struct {
	*cli.Context
	servers []string
	json    bool
}

func (s *session) argument(i int) string { return s.Args().Get(i) }

// connect comes after a command has checked its arguments, so that bad usage is told as such with no cluster at hand.
func (s *session) connect() (*api.Client, error) {
	return command.Connect(s.Context.Context, s.servers)
}

func (s *session) note(text string) { fmt.Fprintln(s.App.ErrWriter, "tsalps:", display.Inert(text)) }

func (s *session) warn(format string, args ...any) {
	s.note("warning: " + fmt.Sprintf(format, args...))
}

// query is a request to a cluster.
type query[Answer any] func(*api.Client, context.Context) (Answer, error)

// about makes a query of a request that takes the command's first argument.
func about[Answer any](s *session, request func(*api.Client, context.Context, string) (Answer, error)) query[Answer] {
	return func(client *api.Client, ctx context.Context) (Answer, error) {
		return request(client, ctx, s.argument(0))
	}
}

// show asks, and prints the answer in the format that the user chose.
func show[Answer any](s *session, ask query[Answer], asText func(*screen.Page, Answer)) error {
	client, err := s.connect()
	if err != nil {
		return err
	}
	answer, err := ask(client, s.Context.Context)
	if err != nil {
		return err
	}
	return present(s, answer, asText)
}

func present[Answer any](s *session, answer Answer, asText func(*screen.Page, Answer)) error {
	if s.json {
		return screen.PrintJSON(s.App.Writer, answer)
	}
	text := screen.NewPage(s.App.Writer)
	asText(text, answer)
	return text.Flush()
}

// order is show for a request that changes something.
func order(s *session, ask query[view.Outcome]) error {
	return show(s, ask, func(text *screen.Page, outcome view.Outcome) {
		text.Line("%s", outcome.Message)
		if len(outcome.Freed) > 0 {
			text.Line("this frees %s: %s", plural.Count(len(outcome.Freed), "worker"), strings.Join(outcome.Freed, ", "))
		}
		if outcome.Warning != "" {
			s.warn("%s", outcome.Warning)
		}
	})
}

// LookingCommands returns those that change nothing.
func LookingCommands() []*cli.Command {
	return []*cli.Command{
		dashboardCommand(), topCommand(), listCommand(), statusCommand(), explainCommand(), tailCommand(), rejectsCommand(),
	}
}

// ManagingCommands returns those that change pipelines.
func ManagingCommands() []*cli.Command {
	return []*cli.Command{
		planCommand(), applyCommand(), stopCommand(), startCommand(), deleteCommand(),
		rescaleCommand(), migrateCommand(), freezeCommand(), unfreezeCommand(), historyCommand(),
	}
}
