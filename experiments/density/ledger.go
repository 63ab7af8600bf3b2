package density

import (
	"math"
	"slices"
	"sync"
	"time"
)

// ledger holds the rows that arrive against those that the twin expects. It is safe for concurrent use.
type ledger struct {
	mutex sync.Mutex
	// awaited has, for each row that is still to come, when its message is due, counted from start.
	awaited map[string]time.Duration
	start   time.Time
	// heard has all rows that came as expected, and mayRepeat says that a crash has been, after which those may come again.
	heard     map[string]bool
	mayRepeat bool
	latencies []time.Duration
	wrong     []string
}

// account is how the rows of a load came.
type account struct {
	rows, missing, wrong int
	// example is one of the missing or wrong rows.
	example            string
	median, p99, worst time.Duration
}

func (a account) right() bool { return a.missing == 0 && a.wrong == 0 }

// held reports whether the rules kept up with their load.
func (a account) held() bool { return a.right() && a.p99 < latencyBound }

func newLedger() *ledger { return &ledger{heard: map[string]bool{}} }

// open begins a load now, and returns that time.
func (l *ledger) open(awaited map[string]time.Duration) time.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.awaited, l.start, l.latencies = awaited, time.Now(), make([]time.Duration, 0, len(awaited))
	return l.start
}

func (l *ledger) hear(text []byte) {
	now, row := time.Now(), string(text)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if due, awaited := l.awaited[row]; awaited {
		delete(l.awaited, row)
		l.heard[row], l.latencies = true, append(l.latencies, now.Sub(l.start)-due)
	} else if !l.mayRepeat || !l.heard[row] {
		l.wrong = append(l.wrong, row)
	}
}

func (l *ledger) noteCrash() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.mayRepeat = true
}

func (l *ledger) outstanding() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.awaited)
}

// close ends a load. Its wrong rows include those that came since the load before.
func (l *ledger) close() account {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	a := account{rows: len(l.latencies), missing: len(l.awaited), wrong: len(l.wrong)}
	for row := range l.awaited {
		a.example = "missing: " + row
		break
	}
	if a.wrong > 0 {
		a.example = "wrong: " + l.wrong[0]
	}
	if slices.Sort(l.latencies); a.rows > 0 {
		quantile := func(share float64) time.Duration { return l.latencies[int(math.Ceil(share*float64(a.rows)))-1] }
		a.median, a.p99, a.worst = quantile(0.5), quantile(0.99), quantile(1)
	}
	l.awaited, l.wrong = nil, nil
	return a
}
