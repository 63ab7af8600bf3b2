package campaign

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// Readings lie spacing apart in event time, and are fed at that pace.
	spacing = 10 * time.Millisecond
	keys    = 24
	// The pipelines' windows hold perWindow readings, or perBatch of one key.
	perWindow, perBatch = 200, 5
	// An alert is raised above high, and cleared below low.
	high, low = 70, 30
)

// reading is a record of input.
type reading struct {
	N     int       `json:"n"`
	Key   string    `json:"key"`
	Value int       `json:"value"`
	At    time.Time `json:"at"`
}

// readingAt returns the same for any seed, so that a row in a complaint can be worked out by hand.
func readingAt(n int) reading {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	return reading{
		N: n, Key: fmt.Sprint("k", min(random.IntN(keys), random.IntN(keys))), Value: random.IntN(100),
		At: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n) * spacing),
	}
}

// row has the fields that are checked of any output. N is that of the last reading that went into it.
type row struct {
	Key                    string
	N, Value, Count, Total int
	Alert                  string
}

// plus returns an aggregate with one more reading.
func (r row) plus(next reading) row {
	return row{Key: next.Key, N: next.N, Count: r.Count + 1, Total: r.Total + next.Value}
}

// twin is a naive stand-in for the steps before an output. Given each reading in turn, it returns the rows that are then due.
// It shares no code with the engine.
type twin func(reading) []row

func copies(r reading) []row { return []row{{Key: r.Key, N: r.N, Value: r.Value}} }

// windows aggregates the values from least on.
func windows(least int) twin {
	open := map[string]row{}
	return func(r reading) (closed []row) {
		if r.N%perWindow == 0 {
			for _, window := range open {
				closed = append(closed, window)
			}
			clear(open)
		}
		if r.Value >= least {
			open[r.Key] = open[r.Key].plus(r)
		}
		return closed
	}
}

func batches() twin {
	open := map[string]row{}
	return func(r reading) []row {
		batch := open[r.Key].plus(r)
		if open[r.Key] = batch; batch.Count < perBatch {
			return nil
		}
		delete(open, r.Key)
		return []row{batch}
	}
}

func totals() twin {
	sums := map[string]row{}
	return func(r reading) []row {
		sums[r.Key] = sums[r.Key].plus(r)
		return []row{sums[r.Key]}
	}
}

func alerts() twin {
	raised := map[string]bool{}
	return func(r reading) []row {
		alert := copies(r)
		switch {
		case !raised[r.Key] && r.Value > high:
			alert[0].Alert = "raised"
		case raised[r.Key] && r.Value < low:
			alert[0].Alert = "cleared"
		default:
			return nil
		}
		raised[r.Key] = !raised[r.Key]
		return alert
	}
}
