package tuning

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/experiments/figure"
)

const (
	// patience is the most trials that one search is given.
	patience = 60
	// fewer is the target: Demeter's trials as a share of those of a random search.
	fewer = 1.0 / 3
)

// searchSeries is the searches of one pipeline at one load.
type searchSeries struct {
	*subject
	share float64
	survey
	// random is the trials that a random search needs, and informed those of one that is told the best sizes.
	random, informed float64
	// trials has an entry for each seed. missed counts the searches that gave up.
	trials []float64
	missed int
}

func (e *Experiment) searches(ctx context.Context) error {
	all, err := subjects(false)
	if err != nil {
		return err
	}
	var allSeries []*searchSeries
	for _, s := range all {
		for _, share := range []float64{0.25, 0.5, 1} {
			allSeries = append(allSeries, &searchSeries{subject: s, share: share})
		}
	}
	e.Progress("searching %d grids with %d seeds each", len(allSeries), e.Seeds)
	if err := inParallel(ctx, allSeries, func(h *searchSeries) error { return h.run(ctx, e.Seeds) }); err != nil {
		return err
	}
	worst := slices.MaxFunc(allSeries, func(a, b *searchSeries) int { return cmp.Compare(a.mean()/a.random, b.mean()/b.random) })
	e.Targets.Judge("search", "a third of the trials of a random search, on each grid", worst.mean() <= fewer*worst.random,
		"at worst %.1f against %.0f", worst.mean(), worst.random)
	return e.reportSearches(allSeries)
}

func (h *searchSeries) run(ctx context.Context, seeds int) error {
	rate := h.share * h.peak
	space := h.space(rate)
	if h.survey = h.subject.survey(ctx, space, rate); len(h.good) == 0 {
		return noneMeets(ctx, h.subject)
	}
	sizes, sized := 1, 0
	for _, bounds := range space.Stages {
		sizes *= bounds.Max - bounds.Min + 1
	}
	for _, good := range h.good {
		if slices.Equal(good.Tasks, h.good[0].Tasks) {
			sized++
		}
	}
	h.random, h.informed = randomTrials(h.size, len(h.good)), randomTrials(h.size/sizes, sized)
	for seed := range uint64(seeds) {
		if ctx.Err() == nil {
			h.search(search.New(space, h.spec.Goals, seed), rate, rand.New(rand.NewPCG(seed, uint64(rate))))
		}
	}
	return nil
}

// search counts the trials until the search's own answer is good. One that never gets there is finished by a random one.
func (h *searchSeries) search(s *search.Search, rate float64, random *rand.Rand) {
	made, excess := 0, math.Inf(1)
	for made < patience && excess > near {
		next, worthwhile := s.Suggest(rate)
		if !worthwhile {
			break
		}
		s.Learn(next, new(h.at(next.Configuration, rate)).try(random))
		made, excess = made+1, math.Inf(1)
		if best, found := s.Best(rate); found {
			if answer := h.at(best.Configuration, rate); answer.meets() {
				excess = answer.price() / h.good[0].price()
			}
		}
	}
	if h.trials = append(h.trials, float64(made)); excess > near {
		h.trials[len(h.trials)-1] += h.random
		h.missed++
	}
}

func (h *searchSeries) mean() float64 { return stat.Mean(h.trials, nil) }

func (h *searchSeries) median() float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(h.trials)), nil)
}

func (h *searchSeries) load() string { return fmt.Sprintf("%.0f%%", 100*h.share) }

func (e *Experiment) reportSearches(allSeries []*searchSeries) error {
	columns := figure.Columns[*searchSeries]{
		figure.NewColumn("configurations", "grid", "size", 0, func(h *searchSeries) float64 { return float64(h.size) }),
		figure.NewColumn("near_best", "", "within 5%", 0, func(h *searchSeries) float64 { return float64(len(h.good)) }),
		figure.NewColumn("random_trials", "random", "mean", 0, func(h *searchSeries) float64 { return h.random }),
		figure.NewColumn("informed_trials", "", "told the sizes", 1, func(h *searchSeries) float64 { return h.informed }),
		figure.NewColumn("demeter_trials", "Demeter", "mean", 1, (*searchSeries).mean),
		figure.NewColumn("demeter_median", "", "median", 0, (*searchSeries).median),
		figure.NewColumn("demeter_missed", "", "gave up", 0, func(h *searchSeries) float64 { return float64(h.missed) }),
	}
	type point struct {
		*searchSeries
		figure.Series
		trials float64
	}
	var points []point
	for _, h := range allSeries {
		points = append(points, point{h, figure.Series{Name: "random"}, h.random},
			point{h, figure.Series{Name: "told sizes", Style: 1}, h.informed}, point{h, demeterSeries(), h.mean()})
	}
	e.Files = append(e.Files, File{"search.png", figure.Chart[point]{
		Results: points, Axis: "load, of the peak", Along: point.load, Row: func(p point) string { return p.spec.Name },
		Method: func(p point) figure.Series { return p.Series },
		Panels: []figure.Panel[point]{{Label: "trials", Floor: 1, Of: func(p point) float64 { return p.trials }}},
	}.WritePNG})
	labels := func(h *searchSeries) []string { return []string{h.spec.Name, h.load()} }
	return tabulate(e, "search.csv", "trials to come within 5% of the best of a grid", columns,
		allSeries, labels, "pipeline", "load")
}
