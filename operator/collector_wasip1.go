package operator

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/tsalps/tsalps/operator/abi"
)

// collector has a module's garbage collected between calls. With one thread, a collection that starts
// inside a call drags on through many, and makes every write of a pointer several times slower meanwhile.
type collector struct {
	// due is how many bytes will have been allocated, in all, when it is time for the next.
	due     uint64
	samples [2]metrics.Sample
}

func (c *collector) collectIfDue() {
	// Go takes a smaller heap for smallestHeap, and collects by itself only in a call that makes more garbage than roomInCall.
	const smallestHeap, leastGarbage, roomInCall = 4 << 20, 8 << 20, 32 << 20
	if c.due == 0 {
		c.samples[0].Name, c.samples[1].Name = "/gc/heap/allocs:bytes", "/gc/heap/live:bytes"
		debug.SetMemoryLimit(abi.MaxMemory * 7 / 8)
	}
	if metrics.Read(c.samples[:1]); c.samples[0].Value.Uint64() < c.due {
		return
	}
	if c.due > 0 {
		runtime.GC()
	}
	metrics.Read(c.samples[:])
	allocated, live := c.samples[0].Value.Uint64(), max(c.samples[1].Value.Uint64(), smallestHeap)
	c.due = allocated + max(leastGarbage, live/2)
	debug.SetGCPercent(int(100 * max(roomInCall, live) / live))
}
