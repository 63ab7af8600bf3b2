// Package scaling compares ALPS with other autoscalers, in the simulator and on the real dataplane.
package scaling

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
)

//go:embed reddit.yaml
var redditFile []byte

//go:embed text.yaml
var textFile []byte

// Experiment is the settings of the comparison, and what it has found so far.
type Experiment struct {
	// Traces are simulated at a Mean of records a second, or less if a stage could not carry the peak. With none, made-up ones are.
	Traces []Trace
	Mean   float64
	// Policies is any of contest.ALPS and contest.Rivals. It applies to the parts that have all the rivals.
	Policies []string
	// Duration is that of a live run. The one on days of load plays the first Days of
	// LiveTrace, with the authors of the file Comments as keys. Either is made up if it is zero.
	Duration  time.Duration
	Days      int
	LiveTrace Trace
	Comments  string
	// Tables takes the results, and Progress a line for each contest that starts or ends.
	Tables   io.Writer
	Progress func(format string, args ...any)
	// KeepSteps keeps what the timelines of simulated contests show.
	KeepSteps bool

	Results []*contest.Results
	Targets figure.Targets
}

type part struct {
	name string
	run  func(*Experiment, context.Context) error
}

func parts() []part {
	return []part{
		{"traces", (*Experiment).traces}, {"streams", (*Experiment).streams}, {"days", (*Experiment).days},
		{"skewed", (*Experiment).skewed}, {"balanced", (*Experiment).balanced}, {"step", (*Experiment).step},
	}
}

// Parts returns the names of the parts.
func Parts() (names []string) {
	for _, part := range parts() {
		names = append(names, part.name)
	}
	return names
}

// Run does some of Parts, prints the tables of each when it is done, and then how the targets were met.
func (e *Experiment) Run(ctx context.Context, names []string) error {
	for _, part := range parts() {
		if !slices.Contains(names, part.name) {
			continue
		}
		if err := part.run(e, ctx); err != nil {
			return fmt.Errorf("part %s: %w", part.name, err)
		}
	}
	return e.Targets.WriteTable(e.Tables)
}

func (e *Experiment) show(results *contest.Results) error {
	fmt.Fprintf(e.Tables, "\n%s\n", results.Name)
	return results.WriteTable(e.Tables)
}
