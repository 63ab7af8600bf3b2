package operator

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tsalps/tsalps/pipeline/code"
)

// Processor is a keyed operator. Its exported fields are settings, which a step may give in place of the values
// that it was registered with. All tasks share it, so its methods must not change it. It may also have:
//
//	OnTimer(key *Key[State, Out])  which is called for each timer that falls due
//	Prepare() error                which checks the settings, and may set unexported fields
//
// When the input ends, the timers that are then set fire, and any that those set do not.
type Processor[In, State, Out any] interface {
	// Process takes the records of each key in order. An error rejects the record, and
	// drops the rows that were emitted for it; what was done to state and timers stays.
	Process(key *Key[State, Out], in In) error
}

// Keyed makes an operator for the step `process: {operator: name, by: [...]}`. In has the fields that it reads,
// and a record with a null in one that is no pointer is rejected. Its rows have the fields of "by", and those of Out.
func Keyed[In, State, Out any](name string, processor Processor[In, State, Out]) Unit {
	in, badIn := rowLayout(reflect.TypeFor[In]())
	out, badOut := rowLayout(reflect.TypeFor[Out]())
	codec, badState := newStateCodec[State]()
	settings, badSettings := newSettings(processor)
	if badSettings != nil {
		return newUnit(code.Signature{Kind: code.OperatorKind, Name: name}, nil, badSettings)
	}
	_, timed := settings.own().Interface().(timed[State, Out])
	signature := code.Signature{
		Kind: code.OperatorKind, Name: name, Input: in.fields(), Output: out.fields(),
		Settings: settings.layout.fields(), Timers: timed,
	}
	return newUnit(signature, keyed[In, State, Out]{in: &reader[In]{layout: in}, out: out, codec: codec, settings: settings},
		badIn, badOut, badState)
}

type timed[State, Out any] interface{ OnTimer(*Key[State, Out]) }

// keyed implements code.Configurable and then code.Operator.
type keyed[In, State, Out any] struct {
	in       *reader[In]
	out      layout
	codec    *stateCodec[State]
	settings settings

	processor Processor[In, State, Out]
	// timed is nil if the processor has no OnTimer.
	timed timed[State, Out]
}

func (o keyed[In, State, Out]) Configure(settings string) (any, error) {
	configured, err := o.settings.apply(settings)
	if err != nil {
		return nil, err
	}
	o.processor = configured.(Processor[In, State, Out])
	o.timed, _ = configured.(timed[State, Out])
	return &o, nil
}

func (o *keyed[In, State, Out]) Process(call *code.Call, turn *code.Turn) code.Outcome {
	arena, records := call.Arena, &turn.Records
	in := o.in.read(records)
	defer o.in.release(in)
	key := &Key[State, Out]{
		timed: o.timed != nil, out: newWriter[Out](o.out, records.Rows, arena),
		times: arena.Ints(records.Rows)[:0], call: call,
	}
	outcome, states := code.Outcome{Wakes: arena.Ints(len(turn.Ends))}, newStateColumn(len(turn.Ends), arena)
	row := 0
	for number, end := range turn.Ends {
		call.At = code.Progress{Row: -1, Key: int32(number)}
		for key.load(turn.States.Bytes(number), o.codec); row < int(end); row++ {
			o.fire(key, records.Times[row])
			call.At.Row, key.now = int32(row), records.Times[row]
			if err := o.take(key, in, row); err != nil {
				outcome.Failures = append(outcome.Failures, failure(row, err))
			}
		}
		if o.fire(key, turn.Nows[number]); turn.Ended[number] {
			o.flush(key)
		}
		states.end(key.store(states.Text, o.codec))
		if outcome.Wakes[number] = code.Never; len(key.timers) > 0 {
			outcome.Wakes[number] = key.timers[0]
		}
	}
	outcome.States, outcome.Rows, outcome.Causes = states.column(), key.out.batch(arena), key.causes
	outcome.Rows.Times = key.times
	return outcome
}

func (o *keyed[In, State, Out]) take(key *Key[State, Out], in *rows[In], row int) error {
	if err := in.fault(row); err != nil {
		return err
	}
	before := key.out.rows
	err := o.processor.Process(key, in.values[row])
	if err != nil || key.unwritten != nil {
		err = cmp.Or(err, key.unwritten)
		key.out.truncate(before)
		key.times, key.causes, key.unwritten = key.times[:before], key.causes[:before], nil
	}
	return err
}

// fire fires the timers up to and at a time.
func (o *keyed[In, State, Out]) fire(key *Key[State, Out], now int64) {
	for len(key.timers) > 0 && key.timers[0] <= now {
		o.ring(key, key.takeTimer())
	}
}

// flush fires the timers that are set, unless they are cancelled meanwhile. Any that they set would go on for ever.
func (o *keyed[In, State, Out]) flush(key *Key[State, Out]) {
	for _, instant := range slices.Clone(key.timers) {
		if _, set := slices.BinarySearch(key.timers, instant); set {
			o.ring(key, instant)
		}
	}
	key.CancelTimers()
}

func (o *keyed[In, State, Out]) ring(key *Key[State, Out], instant int64) {
	if o.timed == nil {
		return // An earlier version of the operator set the timer.
	}
	key.call.At.Row, key.now, key.firing = -1, instant, true
	o.timed.OnTimer(key)
	if key.firing = false; key.unwritten != nil {
		panic(code.Crash("emitted a row that cannot be written: " + key.unwritten.Error()))
	}
}
