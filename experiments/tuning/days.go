package tuning

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling"
)

// The targets: the percentages of a fixed configuration's cores and memory that are saved.
const coresSaved, memorySaved = 45, 60

const mebibyte = 1 << 20

func (e *Experiment) days(ctx context.Context) error {
	var all []*day
	for _, restarts := range []bool{false, true} {
		days, err := planDays(ctx, restarts, e.traces())
		if err != nil {
			return err
		}
		e.Progress("playing %d days on the %s engine", len(days), days[0].engine())
		if err := inParallel(ctx, days, func(d *day) error { d.run(ctx); return nil }); err != nil {
			return err
		}
		e.judgeDays(days)
		e.Files = append(e.Files, File{"day-" + days[0].engine() + ".png", days[0].timeline().WritePNG})
		all = append(all, days...)
	}
	labels := func(d *day) []string { return []string{d.engine(), d.name, d.spec.Name} }
	return tabulate(e, "day.csv", "the means of a day, trials counted; recovery is the longest, over its goal",
		dayColumns(), all, labels, "engine", "trace", "pipeline")
}

func planDays(ctx context.Context, restarts bool, traces []scaling.Trace) (days []*day, err error) {
	all, err := subjects(restarts)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		space := s.space(s.peak)
		whole := s.survey(ctx, space, s.peak)
		space.Batches, space.Memories, space.Packings = []int{0}, []int64{0}, []int{0}
		plain := s.survey(ctx, space, s.peak)
		if len(whole.good) == 0 || len(plain.good) == 0 {
			return nil, noneMeets(ctx, s)
		}
		for _, source := range traces {
			d := &day{subject: s, name: source.Name, peaks: peaks{plain.good[0].Configuration, whole.good[0].Configuration}}
			d.history, d.load = middleDay(source, s.peak)
			days = append(days, d)
		}
	}
	return days, nil
}

// saving is a comparison of two accounts of a day.
type saving struct {
	from, to func(*day) *account
	of       func(*account) float64
}

func (s saving) percent(d *day) float64 { return 100 * (1 - s.of(s.to(d))/s.of(s.from(d))) }

func plainOf(d *day) *account { return &d.plain }
func fixedOf(d *day) *account { return &d.fixed }
func aloneOf(d *day) *account { return &d.alone }
func tunedOf(d *day) *account { return &d.tuned }

func (e *Experiment) judgeDays(days []*day) {
	part := "day, " + days[0].engine()
	over := func(s saving) (mean, least, most float64) {
		percents := make([]float64, len(days))
		for i, d := range days {
			percents[i] = s.percent(d)
		}
		return stat.Mean(percents, nil), slices.Min(percents), slices.Max(percents)
	}
	judge := func(what string, target float64, of func(*account) float64) {
		onALPS, _, _ := over(saving{aloneOf, tunedOf, of})
		mean, least, most := over(saving{fixedOf, tunedOf, of})
		e.Targets.Judge(part, fmt.Sprintf("%s down %.0f%% on the best fixed configuration", what, target), mean >= target,
			"%.1f%% (%.0f%% to %.0f%%); %.1f%% on ALPS alone", mean, least, most, onALPS)
		mean, least, most = over(saving{plainOf, tunedOf, of})
		e.Targets.Judge(part, fmt.Sprintf("%s down %.0f%% on a fixed size with default settings", what, target), mean >= target,
			"%.1f%% (%.0f%% to %.0f%%)", mean, least, most)
	}
	judge("CPU", coresSaved, (*account).meanCores)
	judge("memory", memorySaved, (*account).meanMemory)
	meeting := func(of func(*day) *account) int {
		return len(slices.DeleteFunc(slices.Clone(days), func(d *day) bool { return !of(d).meets(d.spec.Goals) }))
	}
	e.Targets.Judge(part, "both goals met", meeting(tunedOf) == len(days),
		"on %d of %d days; ALPS alone on %d", meeting(tunedOf), len(days), meeting(aloneOf))
}

func dayColumns() (columns figure.Columns[*day]) {
	add := func(name, group, heading string, decimals int, of func(*day) float64) {
		columns = append(columns, figure.NewColumn(name, group, heading, decimals, of))
	}
	use := func(name, group string, of func(*day) *account) {
		add(name+"_cores", group, "cores", 1, func(d *day) float64 { return of(d).meanCores() })
		add(name+"_mib", "", "MiB", 0, func(d *day) float64 { return of(d).meanMemory() / mebibyte })
	}
	goals := func(name string, of func(*day) *account) {
		add(name+"_on_time", "", "on time", 2, func(d *day) float64 { return 100 * of(d).OnTime() })
		add(name+"_recovery_of_goal", "", "recovery", 2, func(d *day) float64 {
			return of(d).slowest().Seconds() / d.spec.Goals.Recovery.Seconds()
		})
	}
	use("fixed_size", "fixed size", plainOf)
	use("fixed_best", "best fixed", fixedOf)
	use("alps", "ALPS", aloneOf)
	goals("alps", aloneOf)
	use("demeter", "Demeter", tunedOf)
	goals("demeter", tunedOf)
	add("trials", "", "trials", 0, func(d *day) float64 { return float64(d.trials) })
	add("changes", "", "changes", 0, func(d *day) float64 { return float64(d.changes) })
	add("undone", "", "undone", 0, func(d *day) float64 { return float64(d.undone) })
	return columns
}

func (d *day) timeline() figure.Timeline {
	hours := d.load.Step.Hours()
	curve := func(series figure.Series, values []float64, unit float64) figure.Curve {
		return curveOf(series, values, hours, unit)
	}
	return figure.Timeline{
		Title: fmt.Sprintf("%s on %s, %s engine", d.spec.Name, d.name, d.engine()),
		Axis:  "hours", To: hours * float64(len(d.load.Values)),
		Strips: []figure.Strip{
			{Label: "thousand records a second", Curves: []figure.Curve{curve(loadSeries(), d.load.Values, 1000)}},
			{Label: "cores", Curves: []figure.Curve{
				curve(fixedSeries(), d.fixed.cores, 1), curve(alpsSeries(), d.alone.cores, 1), curve(demeterSeries(), d.tuned.cores, 1),
			}},
			{Label: "MiB", Curves: []figure.Curve{
				curve(fixedSeries(), d.fixed.memory, mebibyte), curve(alpsSeries(), d.alone.memory, mebibyte),
				curve(demeterSeries(), d.tuned.memory, mebibyte),
			}},
		},
	}
}
