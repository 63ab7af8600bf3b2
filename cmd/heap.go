package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	garbageBytes        = 16 << 20
	leastGarbagePercent = 10
	// smallestHeap is the size that Go takes a smaller heap to have.
	smallestHeap = 4 << 20
)

// boundGarbage has Go collect after a fixed amount of garbage, or a small share
// of a large heap, unless GOGC says otherwise. By default a heap may double, but
// ours is nearly all state without pointers, which costs nothing to mark.
func boundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastGarbagePercent, int(100*garbageBytes/max(live[0].Value.Uint64(), smallestHeap))))
	// The next collection frees this object, which calls us again.
	runtime.AddCleanup(new(*byte), func(struct{}) { boundGarbage() }, struct{}{})
}
