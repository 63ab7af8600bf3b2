package kafka

import "time"

// longestBeat is the longest gap between two bursts that makes a rhythm. Any longer one is silence.
const longestBeat = 2500 * time.Millisecond

// rhythm spreads each burst of a partition's arrivals over the time until the next is due. It reads no clock.
//
// A steady stream shows in bursts when its producer commits transactions, and when only the survey looks at a
// partition whose queue is full. A scaler that looks more often would see the load come and go.
type rhythm struct {
	// last is when something last arrived, and beat the gap between bursts, as heard at heard.
	last, heard time.Time
	beat        time.Duration
	// burst is how many arrivals were yet to be told at last, all of which are told by until.
	burst float64
	until time.Time
}

func (r *rhythm) add(arrived int64, now time.Time) {
	if arrived == 0 {
		return
	}
	// The short gaps within a burst count only once the long ones have ceased.
	if gap := now.Sub(r.last); gap > longestBeat {
		r.beat = 0
	} else if gap > r.beat/2 || now.Sub(r.heard) > 2*r.beat {
		r.beat, r.heard = gap, now
	}
	// The extra quarter bridges a burst that comes late.
	r.burst, r.last, r.until = r.untold(now)+float64(arrived), now, now.Add(r.beat+r.beat/4)
}

// untold returns how many arrivals are not to be told of yet.
func (r *rhythm) untold(now time.Time) float64 {
	if !now.Before(r.until) {
		return 0
	}
	return r.burst * float64(r.until.Sub(now)) / float64(r.until.Sub(r.last))
}
