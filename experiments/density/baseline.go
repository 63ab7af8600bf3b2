package density

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// The search starts at firstGuess rules, and ends when the fewest that failed are within precision of the most that held.
	firstGuess, precision = 64, 1.5
	// densityGain is the target.
	densityGain = 10
	// tasksARule is more than a rule starts with, so that slots are never what is lacking.
	tasksARule = 16
)

// baseline finds the most rules that keep up when each is a job of its own, with its own reader and its own connections.
func (l *lab) baseline(ctx context.Context) error {
	const part = "baseline"
	columns := outcomeColumns()
	rows := [][]string{columns.Names("feed", "held")}
	for _, feed := range []string{fileFeed, brokerFeed} {
		if l.held[feed] == 0 {
			if _, err := l.size(ctx, feed, l.Rules); err != nil {
				return err
			}
		}
		failed, err := fewestThatFail(l.Rules, func(rules int) (bool, error) {
			o, started, err := l.apart(ctx, feed, rules)
			rows = append(rows, columns.Row(o, feed, fmt.Sprint(started && o.held())))
			return started && o.held(), err
		})
		if err != nil {
			return err
		}
		gain := float64(l.held[feed]) / float64(failed)
		l.targets.Judge(part, "10x the rules of no sharing, on "+feed, gain >= densityGain,
			"at least %.0fx: %d rules keep up, and without sharing %d do not", math.Floor(gain), l.held[feed], failed)
	}
	return l.table(part, rows)
}

// fewestThatFail searches up to a bound, which it returns if all hold.
func fewestThatFail(bound int, holds func(rules int) (bool, error)) (int, error) {
	held, failed := 0, math.MaxInt
	for guess := min(firstGuess, bound); guess > held && guess < failed && float64(failed) > precision*float64(held); {
		switch ok, err := holds(guess); {
		case err != nil:
			return 0, err
		case ok:
			held = guess
		default:
			failed = guess
		}
		if guess = min(4*held, bound); failed < math.MaxInt {
			guess = int(math.Sqrt(float64(max(held, failed/16, 1)) * float64(failed)))
		}
	}
	return min(failed, bound), nil
}

// apart loads rules that share nothing. Unlike those that do, they get time to settle and a load to warm up on.
func (l *lab) apart(ctx context.Context, feed string, rules int) (o outcome, started bool, err error) {
	s, err := l.stage(ctx, feed, rules, l.Rate, "--slots", fmt.Sprint(tasksARule*(rules+1)))
	if err != nil {
		return o, false, err
	}
	defer s.close()
	file, err := s.plainFile("share: false\n")
	if err != nil {
		return o, false, err
	}
	starting, cancel := context.WithTimeout(ctx, applyBound)
	defer cancel()
	if _, err := s.deploy(starting, file); err != nil {
		if errors.Is(starting.Err(), context.DeadlineExceeded) {
			err = nil
		}
		return outcome{rules: rules}, false, err
	}
	if err := sleep.For(ctx, l.Duration/30); err != nil {
		return o, false, err
	}
	if o, err = s.play(ctx, s.compose(l.Duration/30), time.Second); err == nil && o.right() {
		o, err = s.play(ctx, s.compose(l.Duration/6), time.Second)
	}
	return o, true, err
}
