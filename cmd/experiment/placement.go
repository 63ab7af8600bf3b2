package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/placement"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

func placementCommand() *cli.Command {
	return &cli.Command{
		Name:  "placement",
		Usage: "compare Nirvana with round-robin, co-location and the Nirvana of Ares",
		Description: "Simulates pipelines on a cluster of mixed machines, and makes its racks fail.\n\n" +
			"Example: tsalps experiment placement --workers 24 --seeds 1",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "shape", Usage: fmt.Sprint("any of ", placement.Shapes()), DefaultText: "all"},
			&cli.IntSliceFlag{Name: "workers", Usage: "sizes of the cluster", Value: cli.NewIntSlice(24, 120, 1000)},
			&cli.Float64Flag{Name: "fill", Usage: "part of the free slots that the pipeline takes, up to 256 tasks a stage", Value: 0.4},
			&cli.BoolFlag{Name: "uniform", Usage: "make all machines the same"},
			&cli.IntFlag{Name: "seeds", Usage: "clusters to draw for each shape and size", Value: 3},
			&cli.StringFlag{Name: "out", Usage: "write CSV and a chart to `DIR`"},
		},
		Action: func(c *cli.Context) error {
			scenarios, err := placementScenarios(c)
			if err != nil {
				return command.Misuse(c, err.Error())
			}
			var results []placement.Result
			for _, scenario := range scenarios {
				methods, err := placement.Measure(c.Context, scenario, c.Int("seeds"))
				if err := cmp.Or(err, c.Err()); err != nil {
					return command.UnlessInterrupted(c, err)
				}
				results = append(results, methods...)
			}
			if err := placement.WriteTable(c.App.Writer, results); err != nil || !c.IsSet("out") {
				return err
			}
			return savePlacement(c, results)
		},
	}
}

func placementScenarios(c *cli.Context) (scenarios []placement.Scenario, err error) {
	if c.Args().Present() {
		return nil, fmt.Errorf("unexpected argument %q: the simulation takes only flags", c.Args().First())
	}
	if err := command.CheckPaths(c, "out"); err != nil {
		return nil, err
	}
	var known []string
	for _, shape := range placement.Shapes() {
		known = append(known, string(shape))
	}
	shapes := known
	if c.IsSet("shape") {
		shapes = c.StringSlice("shape")
	}
	for _, shape := range shapes {
		if !slices.Contains(known, shape) {
			return nil, errors.New(suggest.Unknown("shape", shape, known))
		}
		for _, workers := range c.IntSlice("workers") {
			scenarios = append(scenarios, placement.Scenario{
				Shape: placement.Shape(shape), Workers: workers, Fill: c.Float64("fill"), Uniform: c.Bool("uniform"),
			})
		}
	}
	return scenarios, cmp.Or(
		command.CheckRange(c, "workers", 6, 5000, c.IntSlice("workers")...),
		command.CheckRange(c, "fill", 0.01, 0.75, c.Float64("fill")),
		command.CheckRange(c, "seeds", 1, 1000, c.Int("seeds")),
	)
}

func savePlacement(c *cli.Context, results []placement.Result) error {
	out, err := command.OpenResults(c, nil)
	if err != nil {
		return err
	}
	return errors.Join(
		figure.SaveCharts(out, placement.Chart(results)),
		out.Save(placement.CSVFile, func(w io.Writer) error { return placement.WriteCSV(w, results) }),
	)
}
