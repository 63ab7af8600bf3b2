package eventtime

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// A time this far beyond the newest so far, or beyond the record's arrival,
	// moves the watermark only if the next record bears it out.
	suspectJump = time.Hour
	suspectLead = time.Minute
	// aheadRecords is how many records of a partition may be read beyond the watermark. It can come to twice that.
	aheadRecords = 1 << 16
)

// Partition is the progress of a run of records with an event-time order of its own.
type Partition struct {
	// Newest is the latest time that is believed, and Suspect a later one that waits for the next record.
	Newest  int64 `json:"newest"`
	Suspect int64 `json:"suspect"`
	Idle    bool  `json:"idle,omitempty"`
	// Ahead says that Newest was beyond the clock when it came.
	Ahead bool   `json:"ahead,omitempty"`
	Name  string `json:"name,omitempty"`

	// doubted is set for a while if it was idle at the checkpoint, since records may have come while nobody read.
	doubted bool
	// mark was its own watermark, sinceMark records ago.
	mark      int64
	sinceMark int
}

// awaited reports whether the watermark waits for the partition.
func (p *Partition) awaited() bool { return !p.Idle || p.doubted }

func (p *Partition) wake(name string) { p.Name, p.Idle, p.doubted = name, false, false }

// outruns reports whether many of the partition's records lie beyond the watermark. That of the hindmost never do.
func (p *Partition) outruns(watermark, own int64) bool {
	if p.sinceMark >= aheadRecords && p.mark <= watermark {
		p.mark, p.sinceMark = own, 0
	}
	return p.sinceMark >= aheadRecords
}

// rest marks the partition idle. Its only record has nothing to contradict it but the clock.
func (p *Partition) rest(now time.Time) {
	if p.Idle, p.doubted = true, false; p.Newest == record.NoTime && p.Suspect <= now.UnixNano() {
		p.Newest = p.Suspect
	}
}

func (p *Partition) observe(instant, horizon int64) {
	before := p.Newest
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
	if p.Newest > before {
		p.Ahead = p.Newest > horizon
	}
}
