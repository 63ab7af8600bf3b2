package recovery

import (
	"cmp"
	"math"

	"github.com/tsalps/tsalps/pipeline"
)

// What is assumed until it has been measured.
const (
	// usualStart is the time to notice that a worker has died, and to commit and start a new attempt.
	usualStart = 0.05
	// Every worker reads and decodes all rows of a checkpoint, and its cores then share the merging of their own.
	readByte, decodeRow, mergeRow = 0.5e-9, 50e-9, 250e-9
	// rowBytes tells the rows on an engine that counts only bytes.
	rowBytes = 32
)

const (
	// A restore of less than tellingRestore is mostly the time to reach the store, and counts as part of the start.
	tellingRestore = 0.02
	// Less than sharedLimit of an estimated capacity is no error of measurement.
	sharedLimit = 0.7
	// Untried tasks are trusted for firstTrusted times the load, and once more with each failure, up to mostTrusted.
	firstTrusted, mostTrusted = 2, 4
	// Each part may be off by a factor whose logarithm is at least leastDoubt, and at most mostDoubt.
	leastDoubt, mostDoubt = 0.05, math.Ln2
	// These are added before any measurement, half of them after one, and so on. A start that the engine tells has half its doubt.
	startDoubt, restoreDoubt, capacityDoubt = 0.6, 0.6, 0.05
)

// State is what has to be restored, by so many Cores.
type State struct{ Rows, Bytes, Cores float64 }

func (s State) seconds() float64 {
	return s.Bytes*readByte + cmp.Or(s.Rows, s.Bytes/rowBytes)*(decodeRow+mergeRow/max(s.Cores, 1))
}

// Failure is what can be told of one beforehand.
type Failure struct {
	// Start is 0 unless the engine says how long it takes to notice a failure and start again.
	Start float64
	State State
	// Rate is the arrivals, and Capacity what the tasks that will catch up are estimated to take.
	Rate, Capacity float64
}

// Model is what real restores and failures have shown. Its zero value has seen none. It is stored, and can be copied.
type Model struct {
	// The curves lead from estimates to what was measured.
	Starts, Restores, Capacities Curve
	// Restored is the latest restore, and Last the latest failure.
	Restored pipeline.Restore
	Last     Outcome
}

// Expect returns the likeliest terms.
func (m *Model) Expect(f Failure) Terms {
	terms := Terms{Start: m.Starts.fit(1).at(cmp.Or(f.Start, usualStart)), Restore: f.State.seconds(), Rate: f.Rate}
	if terms.Restore >= tellingRestore {
		terms.Restore = m.Restores.fit(1).at(terms.Restore)
	}
	terms.Capacity, _ = m.capacity(f.Capacity)
	return terms
}

// capacity corrects an estimate, and returns how far below that one has been seen, as a logarithm.
// Tasks that took far less than estimated have met a limit that they share, which no more of them would raise.
func (m *Model) capacity(estimate float64) (capacity, below float64) {
	l := m.Capacities.fit(1)
	if largest := math.Exp(l.last); l.at(largest) >= sharedLimit*largest {
		return l.at(estimate), l.below
	}
	l = m.Capacities.fit(0)
	return min(l.at(estimate), estimate), l.below
}

// Trusted returns the most capacity that a promise may count on from tasks that are yet to be added, while records arrive
// at rate. They may find a limit that has never shown, so that is what they have taken before, or a few times the rate.
func (m *Model) Trusted(rate float64) float64 {
	trusted := rate * min(firstTrusted+float64(len(m.Capacities)), mostTrusted)
	for _, point := range m.Capacities {
		trusted = max(trusted, math.Exp(point.Y))
	}
	return trusted
}

// EstimateFor returns the capacity that tasks must be estimated to have, to be expected to take so much.
func (m *Model) EstimateFor(capacity float64) float64 {
	if expected, _ := m.capacity(capacity); expected < capacity {
		return capacity / max(expected/capacity, sharedLimit)
	}
	return capacity
}

// Fear returns the terms if each part is as far off as it has been of late. A promise rests on these.
func (m *Model) Fear(f Failure) Terms {
	doubt := func(seen, unseen float64, points Curve) float64 {
		return math.Exp(min(max(seen, leastDoubt+unseen/float64(len(points)+1)), mostDoubt))
	}
	terms := m.Expect(f)
	_, below := m.capacity(f.Capacity)
	if f.Start > 0 {
		terms.Start *= doubt(m.Starts.fit(1).above, startDoubt/2, m.Starts)
	} else {
		terms.Start *= doubt(m.Starts.fit(1).above, startDoubt, m.Starts)
	}
	terms.Restore *= doubt(m.Restores.fit(1).above, restoreDoubt, m.Restores)
	terms.Capacity /= doubt(below, capacityDoubt, m.Capacities)
	return terms
}

// SeeRestore learns from the restore of a start, an edit or a recovery, however often it is told of it.
func (m *Model) SeeRestore(restore pipeline.Restore, cores float64) {
	if restore == m.Restored || restore.Took <= 0 || min(restore.Rows, restore.Bytes) < 0 {
		return
	}
	m.Restored = restore
	if estimate := (State{float64(restore.Rows), float64(restore.Bytes), cores}).seconds(); estimate >= tellingRestore {
		m.Restores = m.Restores.with(estimate, restore.Took.Seconds())
	}
}

// Plausible reports whether all its numbers could have been learnt.
func (m *Model) Plausible() bool {
	return m.Starts.plausible() && m.Restores.plausible() && m.Capacities.plausible() && m.Last.plausible()
}

// Pace is the outage in the form that placement needs. Its zero value is unknown.
type Pace struct {
	// Start is that of Terms, and Row the time of one core for each row of state.
	Start, Row float64
}

// OrUsual returns p with what is assumed in place of what is unknown.
func (p Pace) OrUsual() Pace {
	return Pace{cmp.Or(p.Start, usualStart), cmp.Or(p.Row, State{Rows: 1}.seconds())}
}
