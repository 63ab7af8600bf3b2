package dataplane

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/pipeline/threads"
)

func TestCreditRunsOutByUnitsOrBytesInEachRound(t *testing.T) {
	for _, full := range []label{{Units: creditPortions * mostBatchRows}, {Units: 1, Bytes: creditBytes}} {
		synctest.Test(t, func(t *testing.T) {
			var c credit
			var p pace
			c.init(threads.Runtime{})
			p.init(batchBounds(0))
			spend := func(l label) <-chan struct{} {
				spent := make(chan struct{}, 1)
				go func() {
					c.spend(context.Background(), &l, &p)
					spent <- struct{}{}
				}()
				synctest.Wait()
				return spent
			}
			first, nextRound, free, waiting := spend(full), spend(label{Round: 1, Units: 1}), spend(label{}), spend(label{Units: 1})
			if len(first) == 0 || len(nextRound) == 0 || len(free) == 0 || len(waiting) != 0 {
				t.Errorf("after %+v, the wrong mail waits", full)
			}
			c.refund(&full)
			<-waiting
		})
	}
}
