package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// Chosen returns those of known that a flag names, in any case, or all if it is not set.
func Chosen(c *cli.Context, flag string, known []string) ([]string, error) {
	if !c.IsSet(flag) {
		return known, nil
	}
	named := make([]string, len(known))
	for _, name := range c.StringSlice(flag) {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		if i < 0 {
			return nil, errors.New(suggest.Unknown(flag, name, known))
		}
		named[i] = known[i]
	}
	return slices.DeleteFunc(named, func(name string) bool { return name == "" }), nil
}

// CheckPaths refuses flags that are set and empty, as an unset variable makes them.
func CheckPaths(c *cli.Context, flags ...string) error {
	for _, flag := range flags {
		if c.IsSet(flag) && c.String(flag) == "" {
			return fmt.Errorf("--%s needs a path", flag)
		}
	}
	return nil
}

// OutputFlag chooses between text and JSON.
func OutputFlag() cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: "text", Usage: "print as `FORMAT`: text or json"}
}

// WantsJSON reads the OutputFlag.
func WantsJSON(c *cli.Context) (bool, error) {
	format := c.String("output")
	if format != "text" && format != "json" {
		return false, Misuse(c, fmt.Sprintf("the output is text or json, not %q", format))
	}
	return format == "json", nil
}

// CheckRange refuses values outside a range, if the user has set the flag.
func CheckRange[T cmp.Ordered](c *cli.Context, flag string, low, high T, values ...T) error {
	const maxListed = 32 // Each value may be a row of panels in a chart.
	if len(values) > maxListed {
		return fmt.Errorf("--%s takes at most %d values", flag, maxListed)
	}
	for _, value := range values {
		if within := value >= low && value <= high; !within && c.IsSet(flag) {
			return fmt.Errorf("--%s must be from %v to %v, not %v", flag, low, high, value)
		}
	}
	return nil
}

// MostRecordsASecond is also the fastest that a source can be replayed.
const MostRecordsASecond = 1e9

// OpenResults makes the directory of --out, if that is set.
func OpenResults(c *cli.Context, inputs []*pipeline.Read) (figure.Directory, error) {
	if !c.IsSet("out") {
		return figure.Directory{}, nil
	}
	if err := CheckPaths(c, "out"); err != nil {
		return figure.Directory{}, Misuse(c, err.Error())
	}
	return figure.Directory{Path: c.String("out"), Inputs: inputs}, os.MkdirAll(c.String("out"), 0o777)
}
