package connector

import (
	"errors"
	"syscall"
	"time"
)

// Concluder is a Sink that holds rows back from one stretch to the next.
type Concluder interface {
	// Conclude comes just before the last Seal, which must then leave nothing behind. It may
	// take its time. finished is false if the input was cut short, and a later attempt goes on.
	Conclude(finished bool) error
}

// Refuser is a Sink whose other end may turn single rows away.
type Refuser interface {
	// Refused returns the rows turned away since the last call. Until then they count as unsent in a sealed state.
	Refused() []Refusal
}

// Refusal is a row that belongs in the rejects.
type Refusal struct {
	Row    []byte
	Reason string
	// Name and Line say where its record was read, unless an aggregate made it.
	Name string
	Line int64
	// Partition is that of its message. From that a depot tells its Member, and the index of the member's Write.
	Partition int32
	Member    uint64
	Write     int
}

// Postponement is the error of a source or a sink that leaves it to its caller to try again.
type Postponement struct {
	Cause error
	// Unsent is the messages of a Write that have not arrived, and Wait how long the other end asked to be left alone.
	Unsent []byte
	Wait   time.Duration
}

func (p *Postponement) Error() string { return p.Cause.Error() }

// LacksRoom reports whether an error is that of a full disk, or of a quota or a limit on files. Those pass when room is made.
func LacksRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// MayPass reports whether a later try can do better without any change to the pipeline.
func MayPass(err error) bool {
	_, postponed := errors.AsType[*Postponement](err)
	return postponed || LacksRoom(err)
}
