package mail

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
)

func TestCreditRunsOutByUnitsOrBytesInEachRound(t *testing.T) {
	for _, full := range []Label{{Units: CreditPortions * pipeline.MaxBatch}, {Units: 1, Bytes: creditBytes}} {
		synctest.Test(t, func(t *testing.T) {
			var c Credit
			var p Pace
			c.Init(threads.Runtime{})
			p.Init(BatchBounds(0))
			spend := func(l Label) <-chan struct{} {
				spent := make(chan struct{}, 1)
				go func() {
					c.Spend(context.Background(), &l, &p)
					spent <- struct{}{}
				}()
				synctest.Wait()
				return spent
			}
			first, nextRound, free, waiting := spend(full), spend(Label{Round: 1, Units: 1}), spend(Label{}), spend(Label{Units: 1})
			if len(first) == 0 || len(nextRound) == 0 || len(free) == 0 || len(waiting) != 0 {
				t.Errorf("after %+v, the wrong mail waits", full)
			}
			c.Refund(&full)
			<-waiting
		})
	}
}
