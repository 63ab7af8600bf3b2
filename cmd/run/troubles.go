package run

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	troubleInterval = 250 * time.Millisecond
	// A trouble that comes back within troubleGap is the same one, so an endpoint that keeps asking for pauses is told of once.
	troubleGap = 3 * time.Second
)

// tellTroubles says once that a step waits for a source or a sink, and once that it no longer does.
func (r *reporter) tellTroubles(running context.Context, name string, troubles func() []pipeline.Trouble) {
	r.with(name, func(s *jobReport) { s.troubles = troubles })
	lastSeen := map[string]time.Time{}
	for sleep.For(running, r.paced(troubleInterval)) == nil {
		for _, trouble := range troubles() {
			if _, told := lastSeen[trouble.Step]; !told {
				r.messages.Printf("%s: step %s is waiting, and keeps trying: %s",
					name, trouble.Step, display.Inert(command.Advised(trouble.Cause)))
			}
			lastSeen[trouble.Step] = time.Now()
		}
		for step, seen := range lastSeen {
			if time.Since(seen) > troubleGap {
				r.messages.Printf("%s: step %s is working again", name, step)
				delete(lastSeen, step)
			}
		}
	}
}
