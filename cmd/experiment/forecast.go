package experiment

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/simulate"
	"github.com/tsalps/tsalps/dataplane/connector/file/overlap"
	"github.com/tsalps/tsalps/experiments/backtest"
	"github.com/tsalps/tsalps/pipeline"
)

func forecastCommand() *cli.Command {
	return &cli.Command{
		Name:      "forecast",
		Usage:     "score the forecasts on traces, beside the naive forecast and yesterday's load",
		ArgsUsage: "TRACE.csv...",
		Description: "Forecasts from each step of the last 40% of a trace, knowing only what came before it.\n\n" +
			"Example: tsalps experiment forecast load.csv --horizon 24",
		Flags: []cli.Flag{
			simulate.HorizonFlag(),
			&cli.BoolFlag{Name: "ablate", Usage: "also score them without each model in turn"},
			&cli.StringFlag{Name: "out", Usage: "write CSV and a plot of each trace to `DIR`"},
		},
		Action: func(c *cli.Context) error {
			if err := checkBacktest(c); err != nil {
				return command.Misuse(c, err.Error())
			}
			var results []backtest.Result
			for _, path := range c.Args().Slice() {
				result, err := runBacktest(c, path)
				if err != nil {
					return err
				}
				results = append(results, result)
			}
			if err := backtest.WriteTable(c.App.Writer, results); err != nil || !c.IsSet("out") {
				return err
			}
			return saveBacktest(c, results)
		},
	}
}

func backtestName(path string) string {
	return display.Inert(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}

func checkBacktest(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.New("give one or more traces, CSV files of timestamps and values")
	}
	if err := command.CheckRange(c, "horizon", 1, 10_000, c.Int("horizon")); err != nil || !c.IsSet("out") {
		return err
	}
	if c.String("out") == "" {
		return errors.New("--out needs a path")
	}
	var reads []*pipeline.Read
	outputs := []overlap.Output{{URL: filepath.Join(c.String("out"), backtest.CSVFile)}}
	for _, path := range c.Args().Slice() {
		plot := overlap.Output{URL: filepath.Join(c.String("out"), backtestName(path)+".png")}
		if slices.Contains(outputs, plot) {
			return fmt.Errorf("two traces would share the plot %q: rename one", plot.URL)
		}
		reads, outputs = append(reads, &pipeline.Read{URL: path}), append(outputs, plot)
	}
	return overlap.Check(reads, outputs)
}

func runBacktest(c *cli.Context, path string) (backtest.Result, error) {
	series, err := simulate.LoadToForecast(path)
	if err != nil {
		return backtest.Result{}, err
	}
	result, err := backtest.Run(c.Context, backtestName(path), series, c.Int("horizon"))
	if err == nil && c.Bool("ablate") {
		err = result.Ablate(c.Context)
	}
	return result, err
}

func saveBacktest(c *cli.Context, results []backtest.Result) error {
	out, err := command.OpenResults(c, nil)
	if err != nil {
		return err
	}
	for _, result := range results {
		err = errors.Join(err, out.Save(result.Name+".png", result.Timeline().WritePNG))
	}
	return errors.Join(err, out.Save(backtest.CSVFile, func(w io.Writer) error { return backtest.WriteCSV(w, results) }))
}
