package cluster

import "time"

const (
	// The second interruption in a row is followed by a rest of firstRest, which then doubles up to longestRest.
	firstRest, longestRest = 200 * time.Millisecond, 10 * time.Second
	// Interruptions are in a row if they are within rowGap of each other.
	rowGap = 3 * longestRest
	// shunTime is how long a pipeline keeps off a worker that its lead has twice failed to reach.
	shunTime = 5 * time.Minute
)

// backoff remembers a pipeline's interruptions that no lost worker explains.
type backoff struct {
	last, retryAt time.Time
	rest          time.Duration
	// accused holds the workers that a lead could not reach in this row, and accuser is the latest such lead.
	accused map[string]bool
	accuser string
	// until says when each worker may be used again.
	until map[string]time.Time
}

// interrupted notes that lead ended an attempt, because it could not reach accused if that is set.
func (s *backoff) interrupted(now time.Time, lead, accused string) {
	if now.Sub(s.last) > rowGap {
		s.rest, s.accused = 0, map[string]bool{}
	}
	s.last, s.retryAt = now, now.Add(s.rest)
	s.rest = min(max(2*s.rest, firstRest), longestRest)
	if accused == "" {
		return
	}
	if s.accused[accused] {
		s.shun(accused, now.Add(shunTime))
	}
	s.accused[accused], s.accuser = true, lead
}

func (s *backoff) shun(worker string, until time.Time) {
	if s.until == nil {
		s.until = map[string]time.Time{}
	}
	s.until[worker] = until
}

func (s *backoff) shunned(now time.Time) (workers []string) {
	for worker, until := range s.until {
		if now.Before(until) {
			workers = append(workers, worker)
		}
	}
	return workers
}
