package demo

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// score is what has been measured of one contestant. Its controller adds to it while the display reads it.
type score struct {
	duration time.Duration

	mutex   sync.Mutex
	elapsed time.Duration
	// samples and events are only ever appended to.
	samples []sample
	events  []event

	latency     pipeline.Latencies
	taskSeconds float64
	rescales    int
	// records is the length of the stream, counted what had been aggregated when
	// the controller last looked, and unfinished the rest if time ran out.
	records, counted, unfinished int64
}

// sample is one observation, as far as the display needs it.
type sample struct {
	at, interval time.Duration
	arrived      int64
	tasks        int
	p99          time.Duration
	hot          pipeline.HotKey
}

// event is a decision, and when it was made.
type event struct {
	at     time.Duration
	reason string
}

func (s *score) add(observation *pipeline.Observation) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// Tasks are paid for only while the stream lasts, which favours whoever is behind at its end.
	paid := min(observation.Interval, max(s.duration-s.elapsed, 0))
	for _, stage := range observation.Stages {
		s.taskSeconds += float64(len(stage.Tasks)) * paid.Seconds()
	}
	s.elapsed += observation.Interval
	s.latency.Merge(&observation.Latency)

	keyed := observation.Stages[keyedStage]
	for _, task := range keyed.Tasks {
		s.counted += task.Records
	}
	next := sample{
		at: s.elapsed, interval: observation.Interval, arrived: observation.Stages[sourceStage].Source.Arrived,
		tasks: len(keyed.Tasks), p99: observation.Latency.Quantile(0.99),
	}
	if len(keyed.Keys.Hot) > 0 {
		next.hot = keyed.Keys.Hot[0]
	}
	if s.elapsed <= s.duration {
		s.samples = append(s.samples, next)
	}
}

func (s *score) note(decision scaler.Decision) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.events = append(s.events, event{at: s.elapsed, reason: decision.Reason})
	if len(decision.Stages) > 0 && decision.Action != scaler.Start {
		s.rescales++
	}
}

// finish takes the observation after the run's end.
func (s *score) finish(last *pipeline.Observation, overdue bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.latency.Merge(&last.Latency)
	if s.records = last.Records.Read; overdue {
		s.unfinished = s.records - s.counted
	}
}

func (s *score) history() ([]sample, []event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.samples, s.events
}

// onTime returns the share of the records that met the goal. A late row counts as a late record.
func (s *score) onTime(goal time.Duration) float64 {
	late := s.latency.Count() - s.latency.Within(goal)
	return max(1-float64(late)/float64(s.records), 0)
}

// summary is a run of samples in a few numbers.
type summary struct {
	// rate is the mean, tasks and hot the last, and p99 the worst.
	rate  float64
	tasks int
	hot   pipeline.HotKey
	p99   time.Duration
}

// summarise returns the samples that overlap the time between from and to, and false if none does.
func summarise(samples []sample, from, to time.Duration) (summary, bool) {
	var sum summary
	var arrived int64
	var covered time.Duration
	for _, s := range samples {
		if s.at > from && s.at-s.interval < to {
			arrived, covered = arrived+s.arrived, covered+s.interval
			sum.rate, sum.tasks, sum.p99 = float64(arrived)/covered.Seconds(), s.tasks, max(sum.p99, s.p99)
			if s.hot.Share > 0 {
				sum.hot = s.hot
			}
		}
	}
	return sum, covered > 0
}
