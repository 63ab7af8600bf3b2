package step

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Stretch is a span of event time in which a source had records, and no long gap between them.
type Stretch struct {
	First   int64 `json:"first"`
	Last    int64 `json:"last"`
	Records int64 `json:"records"`
}

// Activity says when a source had records. Like partials, it adds up in any order and grouping.
type Activity []Stretch

// finestGap is the longest gap that no step cares about.
const finestGap = pipeline.LeastSilence / lullFraction

// Note adds a batch as it was decoded and stamped. A late record counts at the watermark that it met.
func (a *Activity) Note(batch *record.Batch, arena *record.Arena) {
	var run Stretch
	for _, instant := range notLate(batch, arena) {
		switch {
		case !inRange(instant, 0):
		case run.Records > 0 && instant >= run.First-int64(finestGap) && instant <= run.Last+int64(finestGap):
			run = Stretch{min(run.First, instant), max(run.Last, instant), run.Records + 1}
		default:
			a.add(run)
			run = Stretch{instant, instant, 1}
		}
	}
	a.add(run)
}

func (a *Activity) add(run Stretch) {
	if run.Records == 0 {
		return
	}
	if len(*a) == cap(*a) {
		// Leaving as much room as is taken keeps the sorting linear.
		*a = a.joined(finestGap)
		*a = slices.Grow(*a, len(*a)+1)
	}
	*a = append(*a, run)
}

// joined sorts the stretches, in place, and makes one of those that are at most a gap apart.
func (a *Activity) joined(gap time.Duration) Activity {
	slices.SortFunc(*a, func(a, b Stretch) int { return cmp.Compare(a.First, b.First) })
	joined := (*a)[:0]
	for _, next := range *a {
		if n := len(joined) - 1; n >= 0 && next.First <= Shift(joined[n].Last, gap) {
			joined[n].Last, joined[n].Records = max(joined[n].Last, next.Last), joined[n].Records+next.Records
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
