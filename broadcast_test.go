package tsalps_test

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/operator"
)

// sleeper takes 4 ms for each record in each part, and calls crowded whenever three parts are at work at once.
type sleeper struct {
	asleep  *atomic.Int32
	crowded func()
}

func (s sleeper) Process(*operator.Part[struct{}, total], struct{}) error {
	if s.asleep.Add(1) >= 3 {
		s.crowded()
	}
	time.Sleep(4 * time.Millisecond)
	s.asleep.Add(-1)
	return nil
}

func TestTheControllerScalesABroadcast(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in.txt", []byte("a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, sync := range []bool{false, true} {
		t.Run(fmt.Sprint("sync ", sync), func(t *testing.T) {
			bounded, giveUp := context.WithTimeout(t.Context(), time.Minute)
			defer giveUp()
			ctx, stop := context.WithCancel(bounded)
			defer stop()
			p := tsalps.New("sleepers", operator.Broadcast("sleeper", sleeper{new(atomic.Int32), stop}))
			replay := tsalps.As("replay", tsalps.Fields{tsalps.As("rate", 100), tsalps.As("loop", true)})
			rows := p.Read(tsalps.Read{URL: "in.txt", More: tsalps.Fields{replay}}).
				Broadcast(tsalps.Broadcast{Operator: "sleeper", Parts: 8}).Gather(tsalps.Gather{Sync: sync})
			tsalps.Take(rows, func(total) error { return nil })
			if _, err := p.Run(ctx, tsalps.Options{}); err != nil || bounded.Err() != nil {
				t.Errorf("a load of over three tasks never got three: %v", err)
			}
		})
	}
}
