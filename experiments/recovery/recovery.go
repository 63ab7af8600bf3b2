// Package recovery holds goals.recovery to its promise. It kills real workers and times each recovery from
// outside, beside what status had predicted, and it weighs the checkpoints of a day against the best fixed interval.
package recovery

import (
	"context"
	"io"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/experiments/testbed"
)

// goal is that of every pipeline here.
const goal = 5 * time.Second

// The parts.
const (
	killsPart = "kills"
	dayPart   = "day"
)

// Parts returns the names of the parts, in order.
func Parts() []string { return []string{killsPart, dayPart} }

// Experiment says what to measure, and takes the targets.
type Experiment struct {
	// Program is the tsalps binary.
	Program string
	// Kills is how many there are in each of the Scenarios, which are named.
	Kills     int
	Scenarios []string
	// Traces each give the shape of a day, and the first is also played live, in Duration.
	Traces   []scaling.Trace
	Duration time.Duration

	Tables   io.Writer
	Progress func(format string, args ...any)
	// Save is given each CSV file and plot.
	Save func(name string, write func(io.Writer) error) error

	targets figure.Targets
	cluster testbed.Cluster
}

// Run runs some parts on one cluster, and then prints the targets.
func (e *Experiment) Run(ctx context.Context, parts []string) (err error) {
	if e.cluster, err = testbed.Open(ctx, e.Program, "--slots", "8"); err != nil {
		return err
	}
	defer e.cluster.Close()
	for _, part := range parts {
		if err := map[string]func(context.Context) error{killsPart: e.kills, dayPart: e.days}[part](ctx); err != nil {
			return err
		}
	}
	if err := e.targets.WriteTable(e.Tables); err != nil {
		return err
	}
	return e.Save("targets.csv", e.targets.WriteCSV)
}
