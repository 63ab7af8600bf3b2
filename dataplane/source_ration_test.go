package dataplane

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

func TestARationKeepsTurnsShortAndWorthTheirCost(t *testing.T) {
	const tasks = 4
	for name, c := range map[string]struct {
		perTurn, perRecord time.Duration
		// These bound the mean turn, once it has settled.
		least, most time.Duration
	}{
		"quick":        {0, 50 * time.Nanosecond, turnTime * 9 / 10, turnTime * 11 / 10},
		"slow":         {0, time.Millisecond, turnTime * 9 / 10, turnTime * 11 / 10},
		"very slow":    {0, time.Second, leastRationPerTask * time.Second, leastRationPerTask * time.Second},
		"large states": {200 * time.Millisecond, time.Microsecond, 240 * time.Millisecond, time.Second},
	} {
		r := &ration{refilled: make(chan struct{}, 1), allowed: leastRationPerTask, target: turnTime}
		var settled time.Duration
		for barrier := range 200 {
			records := r.allowed
			if !r.spend(&connector.Chunk{Lines: records}) {
				t.Fatalf("%s: a ration outlasts its records", name)
			}
			took := c.perTurn*time.Duration(min(barrier/20, 1)) + c.perRecord*time.Duration(records)/tasks
			r.refill()
			if r.note(took*tasks, tasks); barrier >= 100 {
				settled += took / 100
			}
		}
		if settled < c.least || settled > c.most {
			t.Errorf("%s: a turn takes %v", name, settled)
		}
	}
}
