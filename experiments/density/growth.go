package density

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
)

// growthStep is the factor between the sizes that are compared. noisyTime allows for the noise in a ratio of two times.
const growthStep, noisyTime = 10, 1.25

// size is what a number of rules takes.
type size struct {
	outcome
	apply time.Duration
}

// growth applies fewer rules, as many and more, from templates.
func (l *lab) growth(ctx context.Context) error {
	const part = "growth"
	var sizes []size
	var outcomes []outcome
	columns := outcomeColumns()
	rows := [][]string{columns.Names("apply s")}
	for _, rules := range []int{l.Rules / growthStep, l.Rules, l.Rules * growthStep} {
		measured, err := l.size(ctx, fileFeed, rules)
		if err != nil {
			return err
		}
		sizes, outcomes = append(sizes, measured), append(outcomes, measured.outcome)
		rows = append(rows, columns.Row(measured.outcome, fmt.Sprintf("%.1f", measured.apply.Seconds())))
	}
	usual, most := sizes[1], sizes[2]
	longer, larger := most.apply.Seconds()/usual.apply.Seconds(), float64(most.Peak)/float64(usual.Peak)
	l.targets.Judge(part, "10x the rules in about 10x the time", longer <= growthStep*noisyTime,
		"%.1fx: %d rules are applied in %.0f s", longer, most.rules, most.apply.Seconds())
	l.targets.Judge(part, "10x the rules in 10x the memory", larger <= growthStep,
		"%.1fx: %d rules take %.0f MiB", larger, most.rules, mebibytes(most.Peak))
	l.judgeRows(part, outcomes...)
	return errors.Join(l.table(part, rows), l.save(part+".png", growthChart(sizes).WritePNG))
}

func (l *lab) size(ctx context.Context, feed string, rules int) (measured size, err error) {
	s, err := l.stage(ctx, feed, rules, l.Rate)
	if err != nil {
		return measured, err
	}
	defer s.close()
	file, err := s.templateFile()
	if err != nil {
		return measured, err
	}
	if measured.apply, err = s.deploy(ctx, file); err != nil {
		return measured, err
	}
	measured.outcome, err = s.load(ctx, l.Duration/3)
	l.noteHeld(feed, measured.outcome)
	return measured, err
}

func growthChart(sizes []size) figure.Chart[size] {
	return figure.Chart[size]{
		Results: sizes, Axis: "rules",
		Along:  func(s size) string { return fmt.Sprint(s.rules) },
		Row:    func(size) string { return "one node" },
		Method: func(size) figure.Series { return figure.Series{Name: "TS-ALPS", Style: 4} },
		Panels: []figure.Panel[size]{
			{Label: "seconds to apply", Floor: 0.1, Of: func(s size) float64 { return s.apply.Seconds() }},
			{Label: "peak memory, MiB", Floor: 10, Of: func(s size) float64 { return mebibytes(s.Peak) }},
			{Label: "p99 latency, ms", Of: func(s size) float64 { return milliseconds(s.p99) }},
		},
	}
}
