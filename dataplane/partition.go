package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// A time this far beyond the newest so far, or beyond the record's arrival,
	// moves the watermark only if the next record bears it out.
	suspectJump = time.Hour
	suspectLead = time.Minute
)

// partition is the progress of a run of records with an event-time order of its own.
type partition struct {
	// Newest is the latest time that is believed, and Suspect a later one that waits for the next record.
	Newest  int64 `json:"newest"`
	Suspect int64 `json:"suspect"`
	Idle    bool  `json:"idle,omitempty"`
}

// rest marks the partition idle. Its only record has nothing to contradict it but the clock.
func (p *partition) rest(now time.Time) {
	if p.Idle = true; p.Newest == record.NoTime && p.Suspect <= now.UnixNano() {
		p.Newest = p.Suspect
	}
}

func (p *partition) observe(instant, horizon int64) {
	plausible := func() bool {
		return instant <= p.Newest || instant <= horizon && uint64(instant-p.Newest) <= uint64(suspectJump)
	}
	if !plausible() {
		p.Newest = max(p.Newest, min(p.Suspect, instant))
	}
	if plausible() {
		p.Newest, p.Suspect = max(p.Newest, instant), record.NoTime
	} else {
		p.Suspect = instant
	}
}
