package health

import "time"

const (
	// linkWindow is how many heartbeats make one measurement: about five seconds.
	linkWindow = 25
	// leastDelayChange is more than a busy machine adds to its quickest answer.
	leastDelayChange = 500 * time.Microsecond
)

// Link is the delay to a worker, one way. Noise only ever adds to a round trip, so
// the quickest of a window counts, and then only if it is far from what was believed.
type Link struct {
	delay    time.Duration
	quickest time.Duration
	pings    int
}

// Delay returns zero until it has been measured.
func (l *Link) Delay() time.Duration { return l.delay }

// Observe takes in the time that a heartbeat took to be answered.
func (l *Link) Observe(roundTrip time.Duration) {
	if l.pings == 0 || roundTrip < l.quickest {
		l.quickest = roundTrip
	}
	if l.pings = (l.pings + 1) % linkWindow; l.pings > 0 {
		return
	}
	measured := l.quickest / 2
	if (measured - l.delay).Abs() > max(leastDelayChange, min(measured, l.delay)) {
		l.delay = measured
	}
}
