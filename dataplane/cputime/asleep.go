package cputime

import (
	"fmt"
	"os"
	"time"
)

// threadHistory is what the system has counted of the present thread. It is zero where that cannot be read.
type threadHistory struct {
	// queued is the time that it has waited for a core, and turns how often it has had one.
	queued time.Duration
	turns  int64
}

func readThreadHistory() (h threadHistory) {
	var ran int64
	counts, _ := os.ReadFile("/proc/thread-self/schedstat")
	_, _ = fmt.Sscan(string(counts), &ran, &h.queued, &h.turns)
	return h
}

// WatchSleep starts to watch a probed message. The function returns how much of it was spent asleep, as users' code may be
// while it waits for a server. Unlike a wait for a core, more tasks can overlap that.
func WatchSleep() func() time.Duration {
	// Go takes the core from a goroutine that has computed for 10 ms, which the system counts as sleep.
	const longTurn = 5 * time.Millisecond
	began, cpuBefore, before := time.Now(), threadTime(), readThreadHistory()
	return func() time.Duration {
		after := readThreadHistory()
		cpu := threadTime() - cpuBefore
		if before.turns > 0 && cpu >= longTurn*time.Duration(after.turns-before.turns) {
			return 0
		}
		return max(time.Since(began)-cpu-(after.queued-before.queued), 0)
	}
}
