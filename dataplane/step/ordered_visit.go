package step

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Never is the time of a timer that is not set.
const Never int64 = math.MaxInt64

// Logic is what an ordered step does with each key. It never changes, and all tasks share it.
type Logic interface {
	// Prepare returns the values that travel with each record. It runs before the exchange, and may reject records.
	Prepare(input *record.Batch, arena *record.Arena) ([]record.Column, []record.Failure)
	// Run takes each run of a visit through its records and timers. It sees no record twice, unless a crash undid the first time.
	//
	// How a key's records are cut into runs depends on the plan. Results do not, as long as
	// a timer fires before the first record that is not earlier than it, and else by the run's Now.
	Run(visit *Visit)
}

// Visit is a batch of work for a Logic: runs that do not depend on each other. All that it has lives until Run returns.
type Visit struct {
	Task Context
	// Write takes rows of the step's output, with their Times, and with the Records and Parts of whatever caused them.
	// The time of a row must not be before that of its record, or more than a nanosecond before that of its timer.
	Write Consumer
	Heard Heard

	Runs []Run
	// Keys has a row for each run.
	Keys []record.Column
	// Records has the values that Prepare gave, and Times, Records and Parts.
	Records record.Batch

	// kept holds the states that Keep was given.
	kept []byte
}

// Run is a stretch in the life of one key.
type Run struct {
	// From and To bound its rows in Visit.Records, which are in order. There are none if only a timer is due.
	From, To int
	// State is what the run before it kept, and is empty for a new key.
	State []byte
	// Now is how far time has come by its end, so timers up to and at Now are due. It is record.NoTime in the order of the input.
	Now    int64
	Ending Ending

	kept record.Span
	wake int64
}

// Ending says whether a run is the last that a state sees.
type Ending uint8

// The endings. After Expired and InputEnded the state is forgotten, so this is the last chance to write what is pending.
const (
	GoesOn Ending = iota
	// Expired says that the key has had no record for the step's TTL, which ran out at Now.
	Expired
	// InputEnded says that there are no more records. Now is then just past the last that the sources had.
	InputEnded
)

// Keep copies the state that a run leaves, and sets the key's next timer, which is after Now or is Never.
// A key is forgotten if its state is empty, or if Keep is not called.
func (v *Visit) Keep(run int, state []byte, wake int64) {
	start := len(v.kept)
	v.kept = append(v.kept, state...)
	v.Runs[run].kept, v.Runs[run].wake = record.Span{Start: uint32(start), End: uint32(len(v.kept))}, wake
}

func (v *Visit) stateAfter(run int) []byte {
	if r := &v.Runs[run]; r.Ending == GoesOn {
		return v.kept[r.kept.Start:r.kept.End]
	}
	return nil
}
