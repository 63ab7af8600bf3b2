package tuning

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/pipeline/trace"
)

//go:embed live.yaml
var liveFile string

const (
	// livePeak records a second take liveCost each, in windows of liveWindow.
	livePeak, liveCost, liveWindow = 4000, 4 * time.Millisecond, 15 * time.Second
	// livePadding is the bytes of each key.
	livePadding = 3000
	// liveSteps is how many steps the day is played in.
	liveSteps = 48
)

// live plays the first trace's day in minutes, on two real processes side by side: one with "tuning: auto" and one without.
func (e *Experiment) live(ctx context.Context) (err error) {
	source := e.traces()[0]
	_, load := middleDay(source, livePeak)
	load = load.Resample(max(load.Step, time.Duration(len(load.Values))*load.Step/liveSteps))
	floats.Scale(livePeak/slices.Max(load.Values), load.Values)
	load.Step = (e.Duration / time.Duration(len(load.Values))).Truncate(time.Millisecond)

	directory, err := os.MkdirTemp("", "tsalps-tuning-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	// The stream outlasts the measurement, so that the last look finds it running.
	last := load.Values[len(load.Values)-1:]
	padded := trace.Series{Values: slices.Concat(load.Values, slices.Repeat(last, 1+int(startPatience*2/load.Step)))}
	if err := live.WriteTrace(filepath.Join(directory, "load.csv"), padded); err != nil {
		return err
	}
	processes := &rig.Rig{Program: e.Program, Dir: directory}
	defer processes.Close()

	e.Progress("playing a day of %s in %v, with and without self-tuning", source.Name, e.Duration)
	alone, tuned := &liveRun{Series: alpsSeries()}, &liveRun{Series: demeterSeries(), tunes: true}
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range []*liveRun{alone, tuned} {
		group.Go(func() error { return run.play(ctx, processes, load) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return e.reportLive(source, alone, tuned)
}

func (e *Experiment) reportLive(source scaling.Trace, alone, tuned *liveRun) error {
	// The fixed size is the least that could carry the peak, with no room to recover, and with the memory that ALPS needed there.
	fixed := &liveRun{
		Series: figure.Series{Name: "fixed size"}, goal: alone.goal,
		cores:  slices.Repeat([]float64{1 + math.Ceil(livePeak*liveCost.Seconds())}, len(alone.cores)),
		memory: slices.Repeat([]float64{slices.Max(alone.memory)}, len(alone.memory)),
	}
	saved := func(from *liveRun, of func(*liveRun) float64) float64 { return 100 * (1 - of(tuned)/of(from)) }
	judge := func(what string, target float64, of func(*liveRun) float64) {
		e.Targets.Judge("live", fmt.Sprintf("%s down %.0f%% on a fixed size with default settings", what, target),
			saved(fixed, of) >= target, "%.1f%%; %.1f%% on ALPS alone", saved(fixed, of), saved(alone, of))
	}
	judge("CPU", coresSaved, (*liveRun).meanCores)
	judge("memory", memorySaved, (*liveRun).meanMemory)
	e.Targets.Judge("live", "both goals met", tuned.onTime() >= policy.Punctual && tuned.unmet == 0,
		"%.1f%% on time, and the recovery goal was out of reach for %d s", 100*tuned.onTime(), tuned.unmet)

	strip := func(label string, unit float64, of func(*liveRun) []float64, runs ...*liveRun) figure.Strip {
		strip := figure.Strip{Label: label}
		for _, run := range runs {
			strip.Curves = append(strip.Curves, curveOf(run.Series, of(run), 1, unit))
		}
		return strip
	}
	e.Files = append(e.Files, File{"live.png", figure.Timeline{
		Title: "a day of " + source.Name + " on the dataplane", Axis: "seconds", To: float64(len(alone.cores)), Strips: []figure.Strip{
			strip("cores", 1, func(r *liveRun) []float64 { return r.cores }, fixed, alone, tuned),
			strip("MiB", mebibyte, func(r *liveRun) []float64 { return r.memory }, fixed, alone, tuned),
			strip("latency, ms", 1e-3, func(r *liveRun) []float64 { return r.latency }, alone, tuned),
		},
	}.WritePNG})
	columns := figure.Columns[*liveRun]{
		figure.NewColumn("cores", "mean", "cores", 1, (*liveRun).meanCores),
		figure.NewColumn("trial_cores", "", "in trials", 1, (*liveRun).trialCores),
		figure.NewColumn("mib", "", "MiB", 0, func(r *liveRun) float64 { return r.meanMemory() / mebibyte }),
		figure.NewColumn("on_time", "", "on time", 1, func(r *liveRun) float64 { return 100 * r.onTime() }),
		figure.NewColumn("trials", "", "trials", 0, func(r *liveRun) float64 { return float64(r.trials) }),
		figure.NewColumn("changes", "", "changes", 0, func(r *liveRun) float64 { return float64(r.log.Changes) }),
		figure.NewColumn("undone", "", "undone", 0, func(r *liveRun) float64 { return float64(r.log.Undone) }),
	}
	title := fmt.Sprintf("live, trials counted; a fixed size takes %.0f cores and %.0f MiB",
		fixed.cores[0], fixed.memory[0]/mebibyte)
	labels := func(r *liveRun) []string { return []string{r.Name} }
	return tabulate(e, "live.csv", title, columns, []*liveRun{alone, tuned}, labels, "policy")
}

func (r *liveRun) meanCores() float64  { return stat.Mean(r.cores, nil) }
func (r *liveRun) trialCores() float64 { return r.log.CoreSeconds / float64(len(r.cores)) }
func (r *liveRun) meanMemory() float64 { return stat.Mean(r.memory, nil) }

// onTime returns the share of the records that were read in seconds whose 99th percentile met the goal.
func (r *liveRun) onTime() float64 {
	late := 0.0
	for second, latency := range r.latency {
		if latency > r.goal {
			late += r.read[second]
		}
	}
	return 1 - late/max(floats.Sum(r.read), 1)
}
