package operator

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
)

// mostTimers bounds those of one key.
const mostTimers = 100_000

// Key is one key's part of a keyed operator. It is valid only during the call that it is passed to.
type Key[State, Out any] struct {
	// State is zero for a new key. A key whose state is zero and that has no timer takes no memory.
	State State

	now int64
	// timers is sorted. firing says that one of them is at hand, and timed that the operator has OnTimer.
	timers        []int64
	firing, timed bool

	out  *writer[Out]
	call *code.Call
	// times and causes have an entry for each row of out.
	times  []int64
	causes []code.Progress
	// unwritten is why a row of the call at hand could not be written.
	unwritten error
}

// Emit writes a row, which has the time of the record or the timer at hand.
func (k *Key[State, Out]) Emit(row Out) {
	if err := k.out.write(row); err != nil {
		k.unwritten = err
		return
	}
	k.times, k.causes = append(k.times, k.now), append(k.causes, k.call.At)
}

// Now returns the time of the record or the timer at hand.
func (k *Key[State, Out]) Now() time.Time { return time.Unix(0, k.now).UTC() }

// SetTimer has OnTimer called once the pipeline's time has come to at, before the key's records from then on.
// A key may have many timers, and one for each instant. One that is set in the past fires right after this call.
func (k *Key[State, Out]) SetTimer(at time.Time) {
	instant := max(instantOf(at), k.now)
	switch position, set := slices.BinarySearch(k.timers, instant); {
	case !k.timed:
		panic(fmt.Sprintf("a timer was set, but the operator has no method OnTimer(%T)", k))
	case k.firing && instant == k.now:
		panic("OnTimer set a timer that is not later than its own, which would never end")
	case len(k.timers) >= mostTimers:
		panic(fmt.Sprintf("a key has more than %d timers", mostTimers))
	case !set:
		k.timers = slices.Insert(k.timers, position, instant)
	}
}

// CancelTimer cancels the timer for an instant, if there is one.
func (k *Key[State, Out]) CancelTimer(at time.Time) {
	if position, set := slices.BinarySearch(k.timers, instantOf(at)); set {
		k.timers = slices.Delete(k.timers, position, position+1)
	}
}

// CancelTimers cancels all that the key has.
func (k *Key[State, Out]) CancelTimers() { k.timers = k.timers[:0] }

// takeTimer removes the first. A few move up, which keeps their room for the next key; moving many would be quadratic.
func (k *Key[State, Out]) takeTimer() (instant int64) {
	const few = 64
	if instant = k.timers[0]; len(k.timers) > few {
		k.timers = k.timers[1:]
	} else {
		k.timers = slices.Delete(k.timers, 0, 1)
	}
	return instant
}

// instantOf returns the nearest time that a record can have.
func instantOf(at time.Time) int64 {
	return min(max(int64(at.Sub(time.Unix(0, 0))), math.MinInt64+1), code.Never-1)
}

// A key is stored as keyVersion, the number of its timers in 4 bytes, each timer in 8, and its state.
const keyVersion = 1

func (k *Key[State, Out]) load(data []byte, codec *stateCodec[State]) {
	in := input{data}
	if k.timers = k.timers[:0]; len(data) > 0 {
		if in.take(1)[0] != keyVersion {
			panic(code.Crash("has state in a later format than this build reads: upgrade it"))
		}
		for range in.uint32() {
			k.timers = append(k.timers, int64(binary.LittleEndian.Uint64(in.take(8))))
		}
	}
	codec.decode(in.data, &k.State)
}

// store appends nothing for a key that has nothing.
func (k *Key[State, Out]) store(data []byte, codec *stateCodec[State]) []byte {
	start := len(data)
	data = binary.LittleEndian.AppendUint32(append(data, keyVersion), uint32(len(k.timers)))
	for _, timer := range k.timers {
		data = binary.LittleEndian.AppendUint64(data, uint64(timer))
	}
	head := len(data)
	if data = codec.encode(data, &k.State); len(data) == head && len(k.timers) == 0 {
		return data[:start]
	}
	return data
}
