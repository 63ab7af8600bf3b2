package checkpoint

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// CutPoint is when the input was cut, and how many records the attempt had dealt by then.
type CutPoint struct {
	At    time.Time
	Dealt int64
}

// Costs measures a job's checkpoints. It is safe for concurrent use.
type Costs struct {
	lock sync.Mutex
	// spent has the sums since the last observation.
	spent pipeline.CheckpointObservation
	// A failure would go back to cut, and load so many rows and bytes.
	cut         CutPoint
	rows, bytes int64
}

// Add takes the cost of one. A checkpoint that found nothing new has no count, and its little cost is left out.
func (c *Costs) Add(cost pipeline.CheckpointObservation) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if s := &c.spent; cost.Count > 0 {
		s.Count, s.Written = s.Count+cost.Count, s.Written+cost.Written
		s.Stall, s.Work, s.Took = s.Stall+cost.Stall, s.Work+cost.Work, s.Took+cost.Took
	}
}

// Stand notes the checkpoint that counts, which holds all that came before cut.
func (c *Costs) Stand(cut CutPoint, latest *Committed) {
	var rows int64
	for _, aggregate := range latest.Manifest.Aggregates {
		rows += aggregate.Ledger.Rows()
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.cut, c.rows, c.bytes = cut, rows, latest.Pointer.Bytes
}

// Collect returns the costs since the last call, given how many records the attempt has dealt by now.
func (c *Costs) Collect(dealt int64) *pipeline.CheckpointObservation {
	c.lock.Lock()
	defer c.lock.Unlock()
	observed := c.spent
	c.spent = pipeline.CheckpointObservation{}
	observed.Age, observed.Replay, observed.Rows, observed.Bytes = time.Since(c.cut.At), dealt-c.cut.Dealt, c.rows, c.bytes
	return &observed
}
