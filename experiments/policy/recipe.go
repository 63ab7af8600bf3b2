package policy

import (
	"time"

	"github.com/tsalps/tsalps/controller"
)

// Recipe makes a policy with one configuration.
type Recipe struct {
	// Period is that of its loop.
	Period time.Duration
	New    func(Graph) controller.Policy
}

// Day is how long a day of the load takes to play. The times of a published configuration shrink with it.
type Day time.Duration

// Scale returns the time that plays the part of span, but no less than one observation's.
func (d Day) Scale(span time.Duration) time.Duration {
	if span == 0 {
		return 0
	}
	return max(d.exactly(span).Round(time.Millisecond), controller.Interval)
}

func (d Day) exactly(span time.Duration) time.Duration {
	return time.Duration(float64(span) * float64(d) / float64(24*time.Hour))
}
