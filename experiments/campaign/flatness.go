package campaign

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/plotter"

	"github.com/tsalps/tsalps/experiments/figure"
)

const (
	// floor and median are shares of the samples that lie below a level.
	floor, median = 0.1, 0.5
	// A level is flat if it rises by at most toleratedRise of itself, or by its gauge's slack.
	toleratedRise = 0.1
	wholeCluster  = "all"
	// leastSamples gives each third of a soak one.
	leastSamples = 3
)

var errGrowth = errors.New("not flat")

// gauge is something of which a process could hold more and more.
type gauge struct {
	figure.Column[sample]
	slack float64
}

func gauges() []gauge {
	return []gauge{
		{figure.NewColumn("memory_mib", "", "memory, MiB", 1, func(s sample) float64 { return s.memory }), 4},
		{figure.NewColumn("goroutines", "", "goroutines", 0, func(s sample) float64 { return s.goroutines }), 20},
		{figure.NewColumn("descriptors", "", "descriptors", 0, func(s sample) float64 { return s.descriptors }), 10},
		{figure.NewColumn("disk_mib", "", "disk, MiB", 2, func(s sample) float64 { return s.disk }), 8}, // A spool goes in such pieces.
		{figure.NewColumn("files", "", "files", 0, func(s sample) float64 { return s.files }), 20},
	}
}

// judge compares the last third of the soak with the middle one. In the first, caches and histories fill.
// Tasks come and go, so one process grows only if even its floor has passed its earlier median. The sum is held to its median.
func (all samples) judge(out io.Writer) error {
	var targets figure.Targets
	var growing []string
	for _, process := range append(all.processes(), wholeCluster) {
		own, level := all.of(process), floor
		if process == wholeCluster {
			own, level = all.sums(), median
		}
		if len(own) < leastSamples {
			return errors.New("there are too few samples to judge: give a longer --duration")
		}
		middle, last := own[len(own)/3:2*len(own)/3], own[2*len(own)/3:]
		for _, g := range gauges() {
			before, after := quantile(middle, median, g.Of), quantile(last, level, g.Of)
			flat := after-before <= max(toleratedRise*before, g.slack)
			if targets.Judge(process, "flat "+g.Heading, flat, "%.*f, then %.*f", g.Decimals, before, g.Decimals, after); !flat {
				growing = append(growing, g.Name+" of "+process)
			}
		}
	}
	err := targets.WriteTable(out)
	if len(growing) > 0 {
		return fmt.Errorf("%w: %s", errGrowth, strings.Join(growing, ", "))
	}
	return err
}

func (all samples) timeline() figure.Timeline {
	timeline := figure.Timeline{
		Title: "What each process holds under steady load, through rescales, migrations and edits",
		Axis:  "minutes", To: all[len(all)-1].at.Minutes(),
	}
	for _, g := range gauges() {
		strip := figure.Strip{Label: g.Heading}
		for style, process := range all.processes() {
			curve := figure.Curve{Series: figure.Series{Name: process, Style: style}}
			for _, s := range all.of(process) {
				curve.Points = append(curve.Points, plotter.XY{X: s.at.Minutes(), Y: g.Of(s)})
			}
			strip.Curves = append(strip.Curves, curve)
		}
		timeline.Strips = append(timeline.Strips, strip)
	}
	return timeline
}
