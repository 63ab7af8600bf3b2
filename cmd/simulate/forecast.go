package simulate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// ForecastCommand returns tsalps forecast.
func ForecastCommand() *cli.Command {
	return &cli.Command{
		Name:      "forecast",
		Usage:     "predict the next steps of a load trace",
		ArgsUsage: "TRACE.csv",
		Description: "Prints timestamp,value,low,high for each step: " +
			"the median, and the interval that holds the load 9 times in 10.\n\n" +
			"Example: tsalps forecast load.csv --horizon 24",
		Flags: []cli.Flag{HorizonFlag()},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return command.Misuse(c, "give one trace, a CSV file of timestamps and values")
			}
			if err := command.CheckRange(c, "horizon", 1, 1_000_000, c.Int("horizon")); err != nil {
				return command.Misuse(c, err.Error())
			}
			series, err := LoadToForecast(c.Args().First())
			if err != nil {
				return err
			}
			path := make([]forecast.Estimate, c.Int("horizon"))
			if float64(len(series.Values)+len(path))*float64(series.Step) >= math.MaxInt64 {
				return command.Misuse(c, fmt.Sprintf("%d steps of %v reach centuries ahead: lower --horizon", len(path), series.Step))
			}
			forecaster := forecast.New(series.Step)
			for _, load := range series.Values {
				if forecaster.Observe(load); c.Err() != nil {
					return errors.New("interrupted")
				}
			}
			forecaster.Predict(path)
			return writeForecast(c.App.Writer, series, path)
		},
	}
}

// HorizonFlag says how far a forecast reaches.
func HorizonFlag() cli.Flag {
	return &cli.IntFlag{Name: "horizon", Usage: "how many steps of the trace to look ahead", Value: 12}
}

// LoadToForecast refuses the values that a forecaster would pass over in silence.
func LoadToForecast(path string) (trace.Series, error) {
	series, err := trace.Load(path)
	if at := slices.IndexFunc(series.Values, func(load float64) bool { return load > forecast.MostLoad }); at >= 0 {
		err = fmt.Errorf("trace %q: the value %g is over %g; use a larger unit", path, series.Values[at], forecast.MostLoad)
	}
	if err != nil {
		return series, cli.Exit(err, command.StatusUsage)
	}
	return series, nil
}

// writeForecast numbers the steps, from 1 at the trace's first, if the trace has no times.
func writeForecast(w io.Writer, series trace.Series, path []forecast.Estimate) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "timestamp,value,low,high")
	for i, e := range path {
		step := len(series.Values) + i
		stamp := strconv.Itoa(step + 1)
		if series.Step > 0 {
			stamp = series.Time(step).Format(time.RFC3339Nano)
		}
		fmt.Fprintf(out, "%s,%s,%s,%s\n", stamp, plainFigure(e.Value, e.High), plainFigure(e.Low, e.High), plainFigure(e.High, e.High))
	}
	return out.Flush()
}

// plainFigure spells a value with no exponent, and with the decimals that give the largest of its row six digits.
func plainFigure(value, largest float64) string {
	const digits, mostDecimals = 6, 30
	decimals := int(max(0, min(digits-1-math.Floor(math.Log10(largest)), mostDecimals)))
	text := strconv.FormatFloat(value, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
