package tsalps

import "github.com/tsalps/tsalps/operator"

// These are package [operator]'s, so that a program needs one import.
// Code that also goes into a WebAssembly module imports that package, since this one holds the engine.
type (
	// Unit is [operator.Unit].
	Unit = operator.Unit
	// Key is [operator.Key].
	Key[State, Out any] = operator.Key[State, Out]
	// Processor is [operator.Processor].
	Processor[In, State, Out any] = operator.Processor[In, State, Out]
)

// Function is [operator.Function].
func Function[In, Out any](name string, compute func(In) (Out, error)) Unit {
	return operator.Function(name, compute)
}

// ListFunction is [operator.ListFunction].
func ListFunction[In any](name string, split func(items []string, in In) ([]string, error)) Unit {
	return operator.ListFunction(name, split)
}

// AggregateFunction is [operator.Aggregate]. [Aggregate] is the step that calls one.
func AggregateFunction[State, In, Out any](
	name string, add func(*State, In), merge func(_, _ *State), result func(*State) Out,
) Unit {
	return operator.Aggregate(name, add, merge, result)
}

// Keyed is [operator.Keyed].
func Keyed[In, State, Out any](name string, processor Processor[In, State, Out]) Unit {
	return operator.Keyed(name, processor)
}
