// Package audit is the audit command: its flags, and its report as text and as HTML.
package audit

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/flink/audit"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
)

// defaultPeriod takes in two of Flink's default refreshes, and with audit.Grace ends within half a minute.
const defaultPeriod = 15 * time.Second

// defaultRecovery is the goal that a pipeline on Flink has by default.
const defaultRecovery = 2 * time.Minute

// Command returns tsalps audit.
func Command() *cli.Command {
	return &cli.Command{
		Name:      "audit",
		Usage:     "report on the jobs of a Flink cluster, and change nothing",
		ArgsUsage: "FLINK_URL",
		Description: "Tells for each job its bottleneck, its skew, the sizes that would keep up, the slots that those save,\n" +
			"the health of its checkpoints, the recovery to expect, and what stands in the way of managing it.\n" +
			"FLINK_URL is that of Flink's dashboard.\n\n" +
			"Example: tsalps audit http://flink.example.com:8081 -o html > audit.html",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: "text", Usage: "print as `FORMAT`: text, json or html"},
			&cli.StringFlag{Name: "job", Usage: "audit only the `JOB` with this name or id"},
			&cli.DurationFlag{Name: "for", Value: defaultPeriod, Usage: "measure for at least this `TIME`"},
			&cli.DurationFlag{Name: "recovery", Value: defaultRecovery, Usage: "hold jobs to a recovery within this `TIME`"},
			&cli.StringFlag{Name: "token", EnvVars: []string{"TSALPS_FLINK_TOKEN"}, Usage: "send this bearer `TOKEN`"},
			&cli.StringFlag{Name: "user", EnvVars: []string{"TSALPS_FLINK_USER"}, Usage: "sign in as `USER`, by basic authentication"},
			&cli.StringFlag{Name: "password", EnvVars: []string{"TSALPS_FLINK_PASSWORD"}, Usage: "the user's `PASSWORD`"},
			&cli.StringFlag{Name: "tls-ca", Usage: "trust the authority in this PEM `FILE`"},
			&cli.StringFlag{Name: "tls-cert", Usage: "show the client certificate in this PEM `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the PEM `FILE` with that certificate's key"},
		},
		Action: run,
	}
}

func run(c *cli.Context) error {
	show := map[string]func(io.Writer, audit.Report) error{
		"text": printText, "html": printPage,
		"json": func(out io.Writer, report audit.Report) error { return screen.PrintJSON(out, report) },
	}[c.String("output")]
	if show == nil {
		return command.Misuse(c, fmt.Sprintf("the output is text, json or html, not %q", c.String("output")))
	}
	period := c.Duration("for")
	if period < time.Second || period > 24*time.Hour {
		return command.Misuse(c, "--for is from 1s to 24h")
	}
	if c.Duration("recovery") < time.Second {
		return command.Misuse(c, "--recovery is at least 1s")
	}
	client, err := newClient(c)
	if err != nil {
		return command.Misuse(c, err.Error())
	}
	defer client.Close()
	if screen.Medium(c.App.ErrWriter).Width > 0 {
		fmt.Fprintf(c.App.ErrWriter, "Watching the jobs, for %v at most...\n", period+audit.Grace)
	}
	report, err := audit.Run(c.Context, client, audit.Terms{Job: c.String("job"), Period: period, Recovery: c.Duration("recovery")})
	if c.Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	return show(c.App.Writer, report)
}

func newClient(c *cli.Context) (*rest.Client, error) {
	target := pipeline.Flink{
		URL: c.Args().First(), Token: access.LiteralSecret(c.String("token")),
		User: access.LiteralSecret(c.String("user")), Password: access.LiteralSecret(c.String("password")),
	}
	files := access.TLS{Authority: c.String("tls-ca"), Certificate: c.String("tls-cert"), Key: c.String("tls-key")}
	switch {
	case c.NArg() != 1:
		return nil, errors.New("give one URL, that of Flink's dashboard")
	case (files.Certificate == "") != (files.Key == ""):
		return nil, errors.New("give both --tls-cert and --tls-key, or neither")
	case files != access.TLS{}:
		target.TLS = &files
	}
	return rest.New(target, rest.ReadOnly)
}
