package search

import (
	"math"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

// Trials may take as much processor as the pipeline itself at first. Each result leaves shrink of that share, down to leastShare.
const shrink, leastShare = 0.8, 0.005

// budget lets a trial start once those before it have been paid for. So nothing is saved up for a burst of them.
type budget struct {
	// Owed is in core-seconds.
	Owed float64 `json:"owed,omitempty"`
}

func (b *budget) spend(outcome trial.Outcome) {
	if used := outcome.Cores * outcome.Took.Seconds(); positive(used) {
		b.Owed += used
	}
}

// earn takes the time for which the pipeline has run on so many tasks, while so many results were known.
func (b *budget) earn(passed time.Duration, tasks, results int) {
	share := max(math.Pow(shrink, float64(results)), leastShare)
	b.Owed = max(b.Owed-share*float64(tasks)*passed.Seconds(), 0)
}

func (b *budget) allows() bool { return b.Owed == 0 }
