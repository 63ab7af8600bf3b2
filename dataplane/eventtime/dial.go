// Package eventtime follows the progress in event time of one stream of records, and gives each record the watermark
// that those before it have made. It reads no clock, and nothing here is safe for concurrent use.
package eventtime

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Dial shows how far the partitions of one stream have come.
type Dial struct {
	lateness time.Duration
	// started is set once the stream has shown a record or a silence. Until then it holds the watermark.
	started    bool
	partitions map[int]*Partition
}

// Run says where some records come from, and when they arrived.
type Run struct {
	Partition int
	Name      string
	Arrival   time.Time
}

// Reach is how far a stream allows the watermark to go.
type Reach struct {
	// Least is the watermark of Holder, the hindmost partition that is not idle. Without one it is the end of time.
	Least  int64
	Holder *Partition
	// Furthest is that of the partition that has come furthest.
	Furthest int64
}

// NewDial returns a dial that goes on from what Saved returned, or from nothing.
func NewDial(lateness time.Duration, saved map[int]Partition) *Dial {
	d := &Dial{lateness: lateness, partitions: map[int]*Partition{}}
	for id, partition := range saved {
		partition.doubted, partition.mark, d.partitions[id] = partition.Idle, record.NoTime, &partition
		d.started = d.started || partition.Idle || partition.Newest != record.NoTime
	}
	return d
}

// Saved returns what a checkpoint keeps of the partitions.
func (d *Dial) Saved() map[int]Partition {
	saved := make(map[int]Partition, len(d.partitions))
	for id, p := range d.partitions {
		saved[id] = Partition{Newest: p.Newest, Suspect: p.Suspect, Idle: p.Idle, Ahead: p.Ahead, Name: p.Name}
	}
	return saved
}

// Started reports whether Reach means anything yet.
func (d *Dial) Started() bool { return d.started }

// Waits reports whether the silence of some partition would make a difference.
func (d *Dial) Waits() bool { return !d.started || d.Reach().Holder != nil }

// Reach returns what the partitions allow.
func (d *Dial) Reach() Reach {
	reach := Reach{Least: math.MaxInt64, Furthest: record.NoTime}
	for _, partition := range d.partitions {
		own := d.watermarkAt(partition.Newest)
		if reach.Furthest = max(reach.Furthest, own); partition.awaited() && own < reach.Least {
			reach.Least, reach.Holder = own, partition
		}
	}
	return reach
}

// Arrive moves a dial that goes by arrival, for which all partitions are one. The
// watermark passes that instant at once, so that its records need not wait for the next.
func (d *Dial) Arrive(arrival time.Time) {
	d.started, d.partition(0).Newest = true, arrival.UnixNano()+1
}

// Wake has the watermark wait for a partition.
func (d *Dial) Wake(id int, name string) { d.partition(id).wake(name) }

// Rest marks a partition idle. Among very many, as rotation leaves, it forgets those that the watermark has passed.
func (d *Dial) Rest(id int, now time.Time, watermark int64) {
	const many = 64
	d.started = true
	if d.partition(id).rest(now); len(d.partitions) > many {
		maps.DeleteFunc(d.partitions, func(other int, p *Partition) bool {
			return other != id && p.Idle && d.watermarkAt(p.Newest) <= watermark
		})
	}
}

// TrustIdle stops the wait for the partitions that were idle at the checkpoint, and have had their chance to speak since.
func (d *Dial) TrustIdle() {
	for _, partition := range d.partitions {
		partition.doubted = false
	}
}

// FarAhead returns, in order, the partitions that have to wait for the watermark.
func (d *Dial) FarAhead(watermark int64) (ahead []int) {
	for id, partition := range d.partitions {
		if partition.outruns(watermark, d.watermarkAt(partition.Newest)) {
			ahead = append(ahead, id)
		}
	}
	slices.Sort(ahead)
	return ahead
}

// Observe follows the times of some records, and raises each one's watermark to its partition's.
func (d *Dial) Observe(run *Run, times, watermarks []int64) {
	p, arrival := d.partition(run.Partition), run.Arrival.UnixNano()
	p.wake(run.Name)
	d.started, p.sinceMark = true, p.sinceMark+len(times)
	for row, instant := range times {
		watermarks[row] = max(watermarks[row], d.watermarkAt(p.Newest))
		if instant > arrival+int64(suspectJump) && d.disbelieves(instant) {
			watermarks[row] = record.Future
		} else if instant != record.NoTime {
			p.observe(instant, arrival+int64(suspectLead))
		}
	}
}

// disbelieves reports whether a time that is far ahead of the clock is as far ahead of all that the stream has shown.
// A stream whose times run ahead of the clock, as they are in a wrong zone, is taken at its word.
func (d *Dial) disbelieves(instant int64) bool {
	newest := record.NoTime
	for _, partition := range d.partitions {
		if partition.Ahead {
			return false
		}
		newest = max(newest, partition.Newest)
	}
	return newest != record.NoTime && instant > newest+int64(suspectJump)
}

func (d *Dial) partition(id int) *Partition {
	if d.partitions[id] == nil {
		d.partitions[id] = &Partition{Newest: record.NoTime, Suspect: record.NoTime, mark: record.NoTime}
	}
	return d.partitions[id]
}

func (d *Dial) watermarkAt(newest int64) int64 {
	lateness := int64(d.lateness)
	return max(newest, record.NoTime+lateness) - lateness
}
