package memory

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

// BoundGarbage has Go collect after a fixed amount of garbage, or a small share of a large heap, unless GOGC says otherwise.
// By default a heap may double, but state has no pointers, and costs nothing to mark. What has pointers,
// such as the definitions of many pipelines, may treble, since records are delayed for as long as it is marked.
func BoundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, marked := max(heap[0].Value.Uint64(), smallestHeap), heap[1].Value.Uint64()
	debug.SetGCPercent(max(leastGarbagePercent, int(100*max(garbageBytes, 2*min(marked, live))/live)))
	// The next collection frees this object, which calls us again.
	runtime.AddCleanup(new(*byte), func(struct{}) { BoundGarbage() }, struct{}{})
}
