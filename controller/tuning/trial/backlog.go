package trial

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// mark is how much input waited at a moment, in records of the sources.
type mark struct {
	at      time.Time
	backlog float64
}

// scales weigh what waits in a copy. Its mailboxes count too, since they can swallow seconds of a slow pipeline's input.
type scales struct {
	rate float64
	// read is what the sources' tasks have finished so far, and done has the sums of each stage.
	read float64
	done []pipeline.TaskObservation
}

// weigh has to be shown each observation in turn.
func (s *scales) weigh(observation *pipeline.Observation) mark {
	if s.done == nil {
		s.done = make([]pipeline.TaskObservation, len(observation.Stages))
	}
	m := mark{at: observation.At}
	for i, stage := range observation.Stages {
		var queued, finished int64
		for _, task := range stage.Tasks {
			queued, finished, s.done[i].Busy = queued+task.Queued, finished+task.Records, s.done[i].Busy+task.Busy
		}
		if s.done[i].Records += finished; stage.Source != nil {
			s.read, m.backlog = s.read+float64(finished), m.backlog+float64(stage.Source.Backlog+queued)
		} else if queued > 0 && s.done[i].Records > 0 {
			m.backlog += float64(queued) * s.weight(&s.done[i], len(stage.Tasks))
		}
	}
	return m
}

// weight returns for how many records of the sources one at a later stage stands. The
// few rows of a window stand for many, so that is bounded by the time that they will take.
func (s *scales) weight(done *pipeline.TaskObservation, tasks int) float64 {
	const fastestCatchingUp = 4
	return min(s.read, done.Busy.Seconds()/float64(tasks)*fastestCatchingUp*s.rate) / float64(done.Records)
}
