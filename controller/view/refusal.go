package view

import (
	"errors"
	"fmt"
)

// The kinds of refusal, for errors.Is. A refused request has changed nothing.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid")
	ErrConflict = errors.New("conflict")
)

// NotFound refuses a request that names an unknown pipeline, step, worker or server.
func NotFound(format string, values ...any) error {
	return &refusal{ErrNotFound, fmt.Errorf(format, values...)}
}

// NoPipeline refuses a request that names an unknown pipeline.
func NoPipeline(name string) error {
	return NotFound("there is no pipeline %q: tsalps list shows those that there are", name)
}

// NoPlan refuses a request about a pipeline that has only just started.
func NoPlan(name string) error { return Conflict("%q has no plan yet: try again in a moment", name) }

// NotSampled refuses a request for records that a pipeline's job did not meet.
func NotSampled(name string, cause error) error {
	return Conflict("%q cannot be sampled just now (%v): try again in a moment", name, cause)
}

// Invalid refuses a request that is wrong whatever the state of things.
func Invalid(format string, values ...any) error {
	return &refusal{ErrInvalid, fmt.Errorf(format, values...)}
}

// Conflict refuses a request that cannot be met as things are.
func Conflict(format string, values ...any) error {
	return &refusal{ErrConflict, fmt.Errorf(format, values...)}
}

// refusal is an error of one of the kinds, whose name stays out of its text.
type refusal struct{ kind, cause error }

func (r *refusal) Error() string   { return r.cause.Error() }
func (r *refusal) Unwrap() []error { return []error{r.kind, r.cause} }
