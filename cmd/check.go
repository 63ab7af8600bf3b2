package cmd

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "validate a pipeline file and print its stages",
		ArgsUsage:   "FILE",
		Description: "Example: tsalps check examples/wordcount.yaml",
		Action: func(c *cli.Context) error {
			specs, err := loadPipelines(c)
			if err != nil {
				return err
			}
			return printStages(c.App.Writer, specs)
		},
	}
}

// loadPipelines reads and checks the file that is a command's one argument.
func loadPipelines(c *cli.Context) ([]*pipeline.Spec, error) {
	if c.NArg() != 1 {
		return nil, misuse(c, c.Command.Name+" takes one pipeline file")
	}
	data, err := readAtMost(c.Args().First(), pipeline.MaxFileBytes+1)
	if err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	specs, err := pipeline.Parse(c.Args().First(), data, os.LookupEnv)
	if err == nil {
		err = cmp.Or(dataplane.CheckPaths(specs...), checkOwnFiles(c.Args().First(), specs))
	}
	if err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	return specs, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	return io.ReadAll(io.LimitReader(file, limit))
}

func printStages(out io.Writer, specs []*pipeline.Spec) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, spec := range specs {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "pipeline %s: latency goal %v, recovery goal %v\n", spec.Name, spec.Goals.Latency, spec.Goals.Recovery)
		fmt.Fprintln(table, "STAGE\tFROM\tTASKS\tPARTITIONING\tSTEPS")
		for _, stage := range spec.Stages {
			var from, steps []string
			for _, upstream := range stage.From {
				from = append(from, upstream.Name)
			}
			if from == nil {
				from = []string{"-"}
			}
			for _, step := range stage.Steps {
				steps = append(steps, step.Name)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
				stage.Name, strings.Join(from, ", "), boundsText(stage.Parallelism), stage.Partitioning, strings.Join(steps, ", "))
		}
	}
	return table.Flush()
}

func boundsText(bounds pipeline.Bounds) string {
	if bounds.Min == bounds.Max {
		return strconv.Itoa(bounds.Min)
	}
	return fmt.Sprintf("%d to %d", bounds.Min, bounds.Max)
}
