package trial

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// stretch sums up a run of observations of a copy that is fed at a steady rate.
type stretch struct {
	rate float64
	// first and last are the ends. What the first counts lies before the stretch.
	first, last mark
	// backlogs has that of each observation after the first.
	backlogs []float64
	latency  pipeline.Latencies
	// worked has the time of each task of each stage.
	worked [][]time.Duration
}

func stretchAfter(observation *pipeline.Observation, at mark, rate float64) *stretch {
	s := &stretch{rate: rate, first: at, last: at}
	for _, stage := range observation.Stages {
		s.worked = append(s.worked, make([]time.Duration, len(stage.Tasks)))
	}
	return s
}

func (s *stretch) add(observation *pipeline.Observation, at mark) {
	s.last, s.backlogs = at, append(s.backlogs, at.backlog)
	s.latency.Merge(&observation.Latency)
	for i, stage := range observation.Stages {
		for task, did := range stage.Tasks[:min(len(stage.Tasks), len(s.worked[i]))] {
			s.worked[i][task] += did.Busy + did.Upkeep
		}
	}
}

func (s *stretch) length() time.Duration { return s.last.at.Sub(s.first.at) }

// usualBacklog returns the median.
func (s *stretch) usualBacklog() float64 {
	return slices.Sorted(slices.Values(s.backlogs))[len(s.backlogs)/2]
}

// read returns how many records the sources read: those that came, less those that were left waiting.
func (s *stretch) read() float64 {
	return max(s.rate*s.length().Seconds()+s.first.backlog-s.last.backlog, 0)
}

// pace returns the records that were read in a second.
func (s *stretch) pace() float64 { return s.read() / s.length().Seconds() }

// work is Outcome.Work.
func (s *stretch) work() (work []float64) {
	for _, tasks := range s.worked {
		work = append(work, slices.Max(append([]time.Duration{0}, tasks...)).Seconds()/max(s.read(), 1))
	}
	return work
}

// capacity returns the pace at which the busiest task would have had no rest.
func (s *stretch) capacity() float64 {
	if busiest := slices.Max(s.work()); busiest > 0 {
		return max(1/busiest, s.pace())
	}
	return s.pace()
}
