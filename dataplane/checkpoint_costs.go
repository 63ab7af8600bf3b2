package dataplane

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// cutPoint is when the input was cut, and how many records the attempt had dealt by then.
type cutPoint struct {
	at    time.Time
	dealt int64
}

// checkpointCosts measures a job's checkpoints. It is safe for concurrent use.
type checkpointCosts struct {
	lock sync.Mutex
	// spent has the sums since the last observation.
	spent pipeline.CheckpointObservation
	// A failure would go back to cut, and load so many rows and bytes.
	cut         cutPoint
	rows, bytes int64
}

// add takes the cost of one. A checkpoint that found nothing new has no count, and its little cost is left out.
func (c *checkpointCosts) add(cost pipeline.CheckpointObservation) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if s := &c.spent; cost.Count > 0 {
		s.Count, s.Written = s.Count+cost.Count, s.Written+cost.Written
		s.Stall, s.Work, s.Took = s.Stall+cost.Stall, s.Work+cost.Work, s.Took+cost.Took
	}
}

// stand notes the checkpoint that counts, which holds all that came before cut.
func (c *checkpointCosts) stand(cut cutPoint, latest *checkpoint) {
	var rows int64
	for _, aggregate := range latest.manifest.Aggregates {
		rows += aggregate.Ledger.Rows()
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.cut, c.rows, c.bytes = cut, rows, latest.pointer.Bytes
}

func (c *checkpointCosts) collect(sources []*source) *pipeline.CheckpointObservation {
	c.lock.Lock()
	defer c.lock.Unlock()
	observed := c.spent
	c.spent = pipeline.CheckpointObservation{}
	observed.Age, observed.Replay, observed.Rows, observed.Bytes = time.Since(c.cut.at), -c.cut.dealt, c.rows, c.bytes
	for _, source := range sources {
		observed.Replay += source.numbering.taken.Load()
	}
	return &observed
}
