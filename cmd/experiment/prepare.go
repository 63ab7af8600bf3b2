package experiment

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/pipeline"
)

// prepare returns what an experiment on real processes needs: the program to start, and the directory for its results.
func prepare(c *cli.Context, inputs []*pipeline.Read) (program string, out figure.Directory, err error) {
	if program, err = os.Executable(); err == nil {
		out, err = command.OpenResults(c, inputs)
	}
	return program, out, err
}

// readTraces gives them names that are safe to print.
func readTraces(paths []string) (traces []scaling.Trace, err error) {
	for _, path := range paths {
		trace, err := scaling.ReadTrace(path)
		if err != nil {
			return nil, err
		}
		trace.Name = display.Inert(trace.Name)
		traces = append(traces, trace)
	}
	return traces, nil
}

// readsOf describes the files that were given, so that no result overwrites one.
func readsOf(paths []string) (reads []*pipeline.Read) {
	for _, path := range paths {
		if path != "" {
			reads = append(reads, &pipeline.Read{URL: path})
		}
	}
	return reads
}
