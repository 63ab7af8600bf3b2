package cluster

import "time"

const (
	heartbeatInterval = 200 * time.Millisecond
	// heartbeatTimeout is how long a heartbeat takes to be missed. Silence is counted
	// in misses and not by the clock, so that a leader that was itself frozen blames nobody.
	heartbeatTimeout = time.Second
	// A worker is lost after lostAfter misses in a row; after graceMisses if this leader has never
	// heard it; and after massMisses if most are silent, since the fault is then likely to be the leader's.
	lostAfter, graceMisses, massMisses = 2, 3, 10
)

// health is what heartbeats have shown of a worker.
type health struct {
	heard  bool
	misses int
	// lost lasts until the worker answers again.
	lost bool
	// watches says that its heartbeats name the jobs that need a look.
	watches bool
}

func (h health) answering() bool { return h.heard && h.misses == 0 && !h.lost }

// gone returns the health of a process that has surely ended.
func (h health) gone() health { return health{heard: h.heard, lost: true} }

// missed returns the health after a heartbeat that got no answer.
func (h health) missed(mostAreSilent bool) health {
	patience := lostAfter
	switch {
	case mostAreSilent:
		patience = massMisses
	case !h.heard:
		patience = graceMisses
	}
	h.misses++
	h.lost = h.lost || h.misses >= patience
	return h
}

// mostAreSilent reports whether several workers, and most of those that are not yet lost, have missed a heartbeat.
func mostAreSilent(all []health) bool {
	silent, counted := 0, 0
	for _, h := range all {
		if !h.lost {
			counted++
			silent += min(h.misses, 1)
		}
	}
	return silent > 1 && 2*silent > counted
}

// mostAreUnheard reports whether the leader has yet to hear most workers, as when a whole cluster starts again.
func mostAreUnheard(all []health) bool {
	unheard := 0
	for _, h := range all {
		if !h.heard {
			unheard++
		}
	}
	return 2*unheard > len(all)
}
