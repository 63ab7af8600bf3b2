package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/dashboard"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/experiments/demo"
	"github.com/tsalps/tsalps/transport"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "watch ALPS scale a pipeline, beside a fixed size and DS2",
		Description: "It prints a link to the dashboard. Once that has been opened, the demo stays up until Ctrl-C.\n\n" +
			"Example: tsalps demo --duration 2m",
		Flags: []cli.Flag{
			&cli.DurationFlag{Name: "duration", Value: demo.DefaultDuration, Usage: "how long the stream lasts"},
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return command.Misuse(c, "demo takes no arguments")
			}
			duration := c.Duration("duration")
			if duration < demo.MinDuration || duration > demo.MaxDuration {
				return command.Misuse(c,
					fmt.Sprintf("--duration must be from %v to %v, not %v", demo.MinDuration, demo.MaxDuration, duration))
			}
			return playDemo(c, duration)
		},
	}
}

// playDemo has a secret of its own, which it keeps nowhere. Its link can only look, so that the race stays fair.
func playDemo(c *cli.Context, duration time.Duration) error {
	secret := transport.NewSecret()
	node, err := command.ListenAlone("127.0.0.1:0", secret)
	if err != nil {
		fmt.Fprintln(c.App.ErrWriter, "tsalps: the demo goes on without its dashboard:", err)
		return demo.Run(c.Context, c.App.Writer, duration, func(*lone.Host) {})
	}
	defer node.Shutdown()
	ticket := secret.ReadOnly().Ticket(time.Now().Add(dashboard.LongestLinkLife))
	link := dashboard.SignedInLink(node.Address(), ticket) + "&pipeline=ALPS"
	var opened atomic.Bool
	err = demo.Run(c.Context, c.App.Writer, duration, func(runs *lone.Host) {
		answers := api.LoneHandler(runs)
		node.HandleHTTP(dashboard.Beside(http.NotFoundHandler()), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			opened.Store(true)
			answers.ServeHTTP(w, r)
		}))
		fmt.Fprintf(c.App.Writer, "Watch it in a browser:\n%s\n\n", link)
	})
	if err != nil && c.Err() != nil {
		return errors.New("interrupted before the end of the demo")
	}
	if err == nil && opened.Load() {
		fmt.Fprintf(c.App.Writer, "\nThe dashboard stays up until Ctrl-C:\n%s\n", link)
		<-c.Done()
	}
	return err
}
