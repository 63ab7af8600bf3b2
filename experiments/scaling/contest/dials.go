package contest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/experiments/policy"
)

const mostDials = 8

// setting says for each dial how many notches it is turned from where the search starts.
// The first dial is the margin: the further it is turned, the more is spent and the less is late.
type setting [mostDials]int

// dials hands a rival the values of a setting, in the order in which it asks, and learns their ranges by that.
type dials struct {
	setting setting
	// lowest and highest are the ends of the dials that have been read.
	lowest, highest setting
	read            int
	words           []string
}

// notch returns the position of the next dial, which has so many.
func (d *dials) notch(positions, start int) int {
	d.lowest[d.read], d.highest[d.read] = -start, positions-1-start
	d.read++
	return start + d.setting[d.read-1]
}

// margin returns a factor of at least least and at most most, in notches of a ratio from start.
func (d *dials) margin(least, start, most, ratio float64) float64 {
	notches := func(factor float64) int { return int(math.Round(math.Log(factor/least) / math.Log(ratio))) }
	return least * math.Pow(ratio, float64(d.notch(notches(most)+1, notches(start))))
}

func (d *dials) note(format string, args ...any) {
	d.words = append(d.words, fmt.Sprintf(format, args...))
}

func (d *dials) String() string { return strings.Join(d.words, ", ") }

// pick reads a dial with these values, which starts at the first that is not below start.
func pick[T int | float64 | time.Duration](d *dials, name string, start T, values ...T) T {
	first, _ := slices.BinarySearch(values, start)
	value := values[d.notch(len(values), min(first, len(values)-1))]
	d.note("%s %v", name, value)
	return value
}

func (c *Scenario) scaled(span time.Duration) time.Duration { return policy.Day(c.Day).Scale(span) }

// times reads a dial of times that goes from least to most, as far as the scenario is long enough for those.
// It starts at live if a change is free, and at restarting if it is not.
func (c *Scenario) times(d *dials, name string, least, live, restarting, most time.Duration) time.Duration {
	const ms, s, m, h = time.Millisecond, time.Second, time.Minute, time.Hour
	values := slices.DeleteFunc(
		[]time.Duration{0, 100 * ms, 200 * ms, 500 * ms, s, 2 * s, 5 * s, 15 * s, m, 5 * m, 15 * m, h, 3 * h, 8 * h, 24 * h},
		func(value time.Duration) bool {
			return value < c.scaled(least) || value > max(min(most, c.Duration()), least)
		})
	return pick(d, name, c.scaled(byRegime(c, live, restarting)), values...)
}

func byRegime[T any](c *Scenario, live, restarting T) T {
	if c.World.Restart.Pause > 0 {
		return restarting
	}
	return live
}
