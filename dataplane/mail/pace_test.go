package mail

import (
	"testing"
	"time"
)

func TestABurstOfSmallQuickChunksDoesNotMakeThePortionLarge(t *testing.T) {
	const burst = 15
	var small, full Pace
	small.Init(ChunkBounds(true))
	full.Init(ChunkBounds(true))
	for range burst {
		small.Learn(firstChunkBytes, time.Microsecond)
		full.Learn(full.Portion(), time.Microsecond)
	}
	if small.Fitting() > (burst+1)*firstChunkBytes || full.Fitting() != creditBytes {
		t.Errorf("small chunks lead to portions of %d bytes, and full ones to %d", small.Fitting(), full.Fitting())
	}
}
