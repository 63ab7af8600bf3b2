package recovery

import (
	"cmp"
	"math"
	"time"
)

const (
	// A source may not know its backlog before it has been read from. One that gives nothing for so many seconds has none.
	quietEnough = 5.0
	// Less than tellingWork is mostly the cost of starting, and so are under tellingRecords that are estimated to take less.
	tellingWork, tellingRecords = 0.02, 1000
)

// Outcome is a real recovery beside its prediction.
type Outcome struct {
	// At is when the failure was.
	At time.Time `json:"at"`
	// Seconds is how long it took or, if it is Unfinished, was waited for. Predicted is 0 if it was not expected to end.
	Seconds    float64 `json:"seconds"`
	Predicted  float64 `json:"predicted_seconds,omitempty"`
	Unfinished bool    `json:"unfinished,omitempty"`
	// Outage is the part in which no record was processed.
	Outage          float64 `json:"outage_seconds"`
	PredictedOutage float64 `json:"predicted_outage_seconds"`
	// Delay is the part of both that a silent worker, or the wait for slots, added.
	Delay float64 `json:"delay_seconds,omitempty"`
}

func (o Outcome) plausible() bool {
	const lastYear = 9999
	least := min(o.Seconds, o.Predicted, o.Outage, o.PredictedOutage, o.Delay)
	return least >= 0 && max(o.Seconds, o.Predicted, o.Outage, o.PredictedOutage, o.Delay) <= huge &&
		o.At.Year() >= 0 && o.At.Year() <= lastYear
}

// Watch times one real recovery.
type Watch struct {
	Failure Failure
	// Behind is as in Terms.CatchUp, and Delay as in an Outcome.
	Behind, Delay float64
	// Terms is what was expected, without the Delay.
	Terms Terms
	// Partial says that the failure skipped some of the usual start, which it so tells nothing of.
	Partial bool

	// The times count from the failure. Records flowed again at resumed, and the last reading ended at elapsed.
	resumed, elapsed float64
	// quiet is the time for which a backlog was then waited for in vain.
	quiet float64
	// late says that the readings miss the beginning, and replanned is that of the last.
	late, replanned bool
	// waiting is the backlog of the last reading.
	waiting float64
	// all sums the readings over the time that the busiest task worked. first does so over the
	// time until the last one under the first plan that left a backlog, and full is the part of that which began with one.
	all, first, full flow
}

// flow is so many records in so many seconds.
type flow struct{ records, seconds float64 }

func (f *flow) add(records, seconds float64) { *f = flow{f.records + records, f.seconds + seconds} }
func (f *flow) rate() float64                { return f.records / f.seconds }

// Reading is what the new attempt did in an interval.
type Reading struct {
	// Seconds is its length, and Busy the part of that which the busiest task worked.
	Seconds, Busy float64
	// Read counts the records that were taken from the sources, and Waiting those that are left.
	Read, Waiting float64
	// Replanned says that the attempt has other tasks than the prediction was for.
	Replanned bool
}

// Resume says how long after the failure the new attempt ran, and its first reading begins.
func (w *Watch) Resume(ran, read float64) { w.resumed, w.elapsed, w.late = ran, read, read > ran }

// Elapsed returns the time from the failure to the end of the last reading.
func (w *Watch) Elapsed() float64 { return w.elapsed }

// Observe reports whether the pipeline has caught up, if it is usual for so many records to wait in one that has.
func (w *Watch) Observe(r Reading, usual float64) bool {
	w.all.add(r.Read, r.Busy)
	w.replanned = r.Replanned
	tolerated := usual
	// A backlog that is no more than usual still has to be read.
	if backlog := w.Terms.Backlog(w.Behind); w.all.records < backlog {
		tolerated = min(usual, max(backlog/2, 1))
	}
	if waited := w.elapsed + r.Seconds - w.resumed; r.Waiting <= tolerated && w.all.records == 0 && waited >= quietEnough {
		w.elapsed, w.quiet = w.resumed, waited
		return true
	}
	if r.Waiting <= tolerated && (w.all.records > 0 || w.Behind <= 0) {
		// The backlog was gone some time into the reading.
		part := r.Busy
		if gain := w.capacity() - w.Terms.Rate; w.waiting > 0 && gain > 0 {
			part = max(w.waiting-tolerated, 0) / gain
		}
		w.elapsed += min(part, r.Seconds)
		return true
	}
	// With no more than the usual waiting, tasks go at the pace of the arrivals, which says nothing of their own.
	if !r.Replanned && r.Waiting > usual {
		if w.first.records > 0 {
			w.full.add(r.Read, r.Seconds)
		}
		w.first.add(r.Read, r.Seconds)
	}
	w.elapsed, w.waiting = w.elapsed+r.Seconds, r.Waiting
	return false
}

// capacity returns what the tasks that the attempt started with took, or 0 if that did not show.
func (w *Watch) capacity() float64 {
	switch {
	case w.all.records < min(tellingRecords, tellingWork*w.Failure.Capacity):
		return 0
	case w.full.records > 0:
		return w.full.rate()
	case !w.replanned && w.all.seconds >= tellingWork:
		return w.all.rate()
	default:
		return 0
	}
}

// outage counts a slow beginning too: it is when the records would have had to start at full speed.
func (w *Watch) outage() float64 {
	if w.full.records == 0 || w.late {
		return w.resumed
	}
	return w.resumed + max(w.first.seconds-w.first.records/w.full.rate(), 0)
}

// Learn corrects the model by a recovery that ended by now, or that is waited for no longer.
func (m *Model) Learn(w *Watch, now time.Time, caughtUp bool) {
	expected := w.Terms
	expected.Start += w.Delay
	ago := time.Duration((w.elapsed + w.quiet) * float64(time.Second))
	m.Last = Outcome{
		At: now.Add(-ago).UTC().Truncate(time.Millisecond), Unfinished: !caughtUp,
		Seconds: w.elapsed, Outage: w.outage(), PredictedOutage: expected.Outage(), Delay: w.Delay,
	}
	if predicted := expected.Seconds(w.Behind); !math.IsInf(predicted, 1) {
		m.Last.Predicted = min(predicted, huge)
	}
	restore := w.Failure.State.seconds()
	if restore >= tellingRestore {
		restore = m.Restored.Took.Seconds()
	}
	if start := w.outage() - w.Delay - restore; start > 0 && !w.Partial {
		m.Starts = m.Starts.with(cmp.Or(w.Failure.Start, usualStart), start)
	}
	if capacity := w.capacity(); capacity > 0 {
		m.Capacities = m.Capacities.with(w.Failure.Capacity, capacity)
	}
}
