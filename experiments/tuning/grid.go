package tuning

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// near is how much dearer than the best of the grid a configuration may be, to count as having found it.
const near = 1.05

// space returns that of production, less what would only waste a random search's trials:
// sizes over twice what the work takes, and limits on memory that no configuration would reach.
func (s *subject) space(rate float64) search.Space {
	space := search.NewSpace(s.spec, search.Limits{Slots: workerSlots})
	flow := rate
	for i, stage := range s.stages {
		// Spilling adds work, and more tasks restore sooner.
		const leastOfMost = 6
		space.Stages[i].Max = max(int(math.Ceil(2*flow*stage.Cost)), leastOfMost)
		flow *= stage.FanOut
	}
	state := int64(s.state.rows(rate) * rowBytes)
	space.Memories = slices.DeleteFunc(space.Memories, func(memory int64) bool { return memory > state })
	return space
}

// gridOf yields every configuration of a space. They share their Tasks, until those change.
func gridOf(space search.Space) iter.Seq[trial.Configuration] {
	var settings []pipeline.Settings
	for _, checkpoint := range space.Checkpoints {
		for _, batch := range space.Batches {
			for _, memory := range space.Memories {
				for _, slots := range space.Packings {
					settings = append(settings, pipeline.Settings{Checkpoint: checkpoint, Batch: batch, Memory: memory, Slots: slots})
				}
			}
		}
	}
	sizes := [][]int{nil}
	for _, bounds := range space.Stages {
		var longer [][]int
		for _, before := range sizes {
			for tasks := bounds.Min; tasks <= bounds.Max; tasks++ {
				longer = append(longer, append(slices.Clip(before), tasks))
			}
		}
		sizes = longer
	}
	return func(yield func(trial.Configuration) bool) {
		for _, tasks := range sizes {
			for _, set := range settings {
				if !yield(trial.Configuration{Tasks: tasks, Settings: set}) {
					return
				}
			}
		}
	}
}

// survey is the truth about a grid.
type survey struct {
	size int
	// good holds the configurations that meet both goals and are near the best, which is the first.
	good []deployment
}

func (f *deployment) price() float64 { return search.Cost(f.cores(), f.memory()) }

// survey has no good configuration if none meets the goals, or once ctx is done.
func (s *subject) survey(ctx context.Context, space search.Space, rate float64) (found survey) {
	type priced struct {
		trial.Configuration
		price float64
	}
	var plausible []priced
	for c := range gridOf(space) {
		f := s.at(c, rate)
		if found.size++; f.mayMeet() {
			plausible = append(plausible, priced{c, f.price()})
		}
	}
	slices.SortFunc(plausible, func(a, b priced) int { return cmp.Compare(a.price, b.price) })
	for _, p := range plausible {
		if ctx.Err() != nil {
			return survey{}
		}
		if len(found.good) > 0 && p.price > near*found.good[0].price() {
			break
		}
		if f := s.at(p.Configuration, rate); f.meets() {
			found.good = append(found.good, f)
		}
	}
	return found
}

// noneMeets is the error for a survey with no good configuration.
func noneMeets(ctx context.Context, s *subject) error {
	return cmp.Or(ctx.Err(), fmt.Errorf("no configuration of %s meets its goals", s.spec.Name))
}

// randomTrials returns the mean number of draws, without repeats, until one of the good among so many is hit.
func randomTrials(size, good int) float64 { return float64(size+1) / float64(good+1) }
