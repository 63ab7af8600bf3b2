package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/broadcast"
	"github.com/tsalps/tsalps/experiments/figure"
)

func broadcastCommand() *cli.Command {
	return &cli.Command{
		Name:  "broadcast",
		Usage: "compare the routes of a broadcast with sending to each task",
		Description: "Sends messages over loopback sockets of limited bandwidth, and simulates larger clusters.\n\n" +
			"Example: tsalps experiment broadcast --workers 16 --bytes 1048576",
		Flags: []cli.Flag{
			&cli.IntSliceFlag{Name: "workers", Usage: "sizes of the cluster on sockets", Value: cli.NewIntSlice(4, 16)},
			&cli.IntSliceFlag{Name: "simulated", Usage: "sizes of the simulated cluster", Value: cli.NewIntSlice(16, 100, 1000)},
			&cli.IntFlag{Name: "tasks", Usage: "tasks on each worker", Value: 4},
			&cli.IntSliceFlag{Name: "bytes", Usage: "sizes of the message", Value: cli.NewIntSlice(256, 4<<10, 32<<10, 256<<10, 1<<20)},
			&cli.Float64Flag{Name: "bandwidth", Usage: "what each worker can send, in `MBIT` a second", Value: 1000},
			&cli.DurationFlag{Name: "delay", Usage: "the time of a link, one way", Value: time.Millisecond},
			&cli.StringFlag{Name: "out", Usage: "write CSV and charts to `DIR`"},
		},
		Action: func(c *cli.Context) error {
			scenarios, err := broadcastScenarios(c)
			if err != nil {
				return command.Misuse(c, err.Error())
			}
			var results []broadcast.Result
			for _, scenario := range scenarios {
				methods, err := broadcast.Measure(c.Context, scenario)
				if err := cmp.Or(err, c.Err()); err != nil {
					return command.UnlessInterrupted(c, err)
				}
				results = append(results, methods...)
			}
			if err := broadcast.WriteTable(c.App.Writer, results); err != nil || c.String("out") == "" {
				return err
			}
			return saveBroadcast(c, results)
		},
	}
}

// broadcastScenarios leaves out the sockets or the simulation if only the other's sizes are given.
func broadcastScenarios(c *cli.Context) (scenarios []broadcast.Scenario, err error) {
	if c.Args().Present() {
		return nil, fmt.Errorf("unexpected argument %q: the experiment takes only flags", c.Args().First())
	}
	s := broadcast.Scenario{Tasks: c.Int("tasks")}
	s.Bandwidth, s.Delay = c.Float64("bandwidth")*1e6/8, c.Duration("delay")
	for _, sizes := range []string{"workers", "simulated"} {
		if s.Simulated = sizes == "simulated"; !c.IsSet(sizes) && (c.IsSet("workers") || c.IsSet("simulated")) {
			continue
		}
		for _, s.Sync = range []bool{true, false} {
			for _, s.Workers = range c.IntSlice(sizes) {
				for _, s.Bytes = range c.IntSlice("bytes") {
					scenarios = append(scenarios, s)
				}
			}
		}
	}
	return scenarios, cmp.Or(
		command.CheckRange(c, "workers", 2, 64, c.IntSlice("workers")...),
		command.CheckRange(c, "simulated", 2, 2000, c.IntSlice("simulated")...),
		command.CheckRange(c, "tasks", 1, 16, s.Tasks),
		command.CheckRange(c, "bytes", 1, 8<<20, c.IntSlice("bytes")...),
		command.CheckRange(c, "bandwidth", 10, 100_000, c.Float64("bandwidth")),
		command.CheckRange(c, "delay", 0, time.Second, s.Delay),
	)
}

func saveBroadcast(c *cli.Context, results []broadcast.Result) error {
	out, err := command.OpenResults(c, nil)
	if err != nil {
		return err
	}
	return errors.Join(figure.SaveCharts(out, broadcast.Charts(results)...),
		out.Save(broadcast.CSVFile, func(w io.Writer) error { return broadcast.WriteCSV(w, results) }))
}
