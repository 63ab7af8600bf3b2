package view

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/scaler"
)

// NeedlessCheckpoints says so if someone's Flink job takes several times as many as its goals call for, and is otherwise empty.
// It leaves half of what the present load affords to a higher one.
func NeedlessCheckpoints(recovery *scaler.Recovery) string {
	const margin, worthSaying = 2, 3
	if recovery == nil || recovery.Affords < margin*worthSaying*recovery.Interval {
		return ""
	}
	enough := time.Duration(recovery.Affords / margin * float64(time.Second)).Truncate(time.Second)
	if enough == 0 {
		return ""
	}
	return fmt.Sprintf("its checkpoints are needlessly frequent, as one every %v would do; "+
		"if its sinks may publish that seldom, raise execution.checkpointing.interval", enough)
}
