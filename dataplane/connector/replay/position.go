package replay

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	positionFormat = "replay 1"
	// longestRecovery is the longest gap through which a schedule keeps running. A longer one is a pause.
	longestRecovery = time.Minute
)

type position struct {
	// Source is the position of the paced source, which lies after Held.
	Source               []byte
	Held                 connector.Chunk
	Delivered, Available int64
	Shape                shape
	First                int64
	Start, Taken         time.Time
}

// shape tells one schedule from another.
type shape struct {
	Step    time.Duration
	Rows    int
	Records float64
}

func (s *schedule) shape() shape { return shape{s.step, s.rows(), s.before[s.rows()]} }

func (p *pacer) Position() ([]byte, error) {
	source, err := p.source.Position()
	if err != nil {
		return nil, err
	}
	return connector.EncodeState(positionFormat, position{
		Source: source, Held: p.held, Delivered: p.delivered, Available: p.available,
		Shape: p.schedule.shape(), First: p.schedule.first, Start: p.schedule.start, Taken: time.Now(),
	})
}

func (p *pacer) Release(encoded []byte) {
	var saved position
	if (connector.Resume{State: encoded}).Decode(positionFormat, &saved) == nil {
		p.source.Release(saved.Source)
	}
}

func (p *pacer) restore(saved position, now time.Time) {
	p.held, p.delivered, p.available = saved.Held, saved.Delivered, saved.Available
	p.schedule.first, p.earlier = saved.Delivered, saved.Delivered
	if saved.Shape == p.schedule.shape() && !saved.Start.IsZero() {
		// Counting back from now gives the start a reading of the monotonic clock.
		elapsed := now.Sub(saved.Start)
		if now.Sub(saved.Taken) > longestRecovery {
			elapsed = saved.Taken.Sub(saved.Start)
		}
		p.schedule.first, p.schedule.start = saved.First, now.Add(-elapsed)
		p.earlier = max(min(p.schedule.Arrived(now), p.available), p.delivered)
	}
	p.arrived = p.earlier
}
