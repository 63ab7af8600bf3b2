package cmd

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/experiments/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "watch ALPS scale a pipeline, beside a fixed size and DS2",
		Flags: []cli.Flag{
			&cli.DurationFlag{Name: "duration", Value: demo.DefaultDuration, Usage: "how long the stream lasts"},
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return misuse(c, "demo takes no arguments")
			}
			duration := c.Duration("duration")
			if duration < demo.MinDuration || duration > demo.MaxDuration {
				return misuse(c, fmt.Sprintf("--duration must be from %v to %v, not %v", demo.MinDuration, demo.MaxDuration, duration))
			}
			err := demo.Run(c.Context, c.App.Writer, duration)
			if err != nil && c.Err() != nil {
				return errors.New("interrupted before the end of the demo")
			}
			return err
		},
	}
}
