// Package health judges a worker by its answers to heartbeats. It reads no clock.
package health

import "time"

const (
	// Interval is the time between two heartbeats.
	Interval = 200 * time.Millisecond
	// Timeout is how long a heartbeat takes to be missed. Silence is counted
	// in misses and not by the clock, so that a leader that was itself frozen blames nobody.
	Timeout = time.Second
	// Silence is how long a worker that stops answering takes to be counted as lost.
	Silence = lostAfter * Timeout
	// A worker is lost after lostAfter misses in a row; after graceMisses if this leader has never
	// heard it; and after massMisses if most are silent, since the fault is then likely to be the leader's.
	lostAfter, graceMisses, massMisses = 2, 3, 10
)

// State is what heartbeats have shown of a worker.
type State struct {
	Heard  bool
	Misses int
	// Lost lasts until the worker answers again.
	Lost bool
	// Watches says that its heartbeats name the jobs that need a look.
	Watches bool
}

// Answering reports whether it answered its last heartbeat.
func (h State) Answering() bool { return h.Heard && h.Misses == 0 && !h.Lost }

// Gone returns the health of a process that has surely ended.
func (h State) Gone() State { return State{Heard: h.Heard, Lost: true} }

// Missed returns the health after a heartbeat that got no answer.
func (h State) Missed(mostAreSilent bool) State {
	patience := lostAfter
	switch {
	case mostAreSilent:
		patience = massMisses
	case !h.Heard:
		patience = graceMisses
	}
	h.Misses++
	h.Lost = h.Lost || h.Misses >= patience
	return h
}

// MostAreSilent reports whether several workers, and most of those that are not yet lost, have missed a heartbeat.
func MostAreSilent(all []State) bool {
	silent, counted := 0, 0
	for _, h := range all {
		if !h.Lost {
			counted++
			silent += min(h.Misses, 1)
		}
	}
	return silent > 1 && 2*silent > counted
}

// MostAreUnheard reports whether the leader has yet to hear most workers, as when a whole cluster starts again.
func MostAreUnheard(all []State) bool {
	unheard := 0
	for _, h := range all {
		if !h.Heard {
			unheard++
		}
	}
	return 2*unheard > len(all)
}
