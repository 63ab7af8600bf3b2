package step

import (
	"cmp"
	"math/bits"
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

// absorb takes in a stretch that starts no earlier, and reports whether it did: only if they are at most a gap apart.
func (s *Stretch) absorb(next Stretch, gap time.Duration) bool {
	if next.First > Shift(s.Last, gap) {
		return false
	}
	s.Last, s.Records = max(s.Last, next.Last), s.Records+next.Records
	return true
}

// Activity says when a source had records. Like partials, it adds up in any order and grouping.
type Activity []Stretch

// finestGap is the longest gap that no step cares about.
const finestGap = pipeline.LeastSilence / lullFraction

// Note adds a batch as it was decoded and stamped. A late record counts at the watermark that it met.
func (a *Activity) Note(batch *record.Batch, arena *record.Arena) {
	// Instants in one cell of time are within finestGap. Several cells are open, since records come a little out of order.
	var open [32]Stretch
	shift := bits.Len64(uint64(finestGap)) - 1
	for _, instant := range notLate(batch, arena) {
		switch run := &open[uint64(instant>>shift)%uint64(len(open))]; {
		case !inRange(instant, 0):
		case run.Records > 0 && instant>>shift == run.First>>shift:
			*run = Stretch{min(run.First, instant), max(run.Last, instant), run.Records + 1}
		default:
			a.add(*run)
			*run = Stretch{instant, instant, 1}
		}
	}
	for _, run := range open {
		a.add(run)
	}
}

func (a *Activity) add(run Stretch) {
	if run.Records == 0 {
		return
	}
	if n := len(*a) - 1; n >= 0 && run.First >= (*a)[n].First && (*a)[n].absorb(run, finestGap) {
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
		if n := len(joined) - 1; n < 0 || !joined[n].absorb(next, gap) {
			joined = append(joined, next)
		}
	}
	return joined
}
