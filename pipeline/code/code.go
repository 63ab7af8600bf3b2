// Package code is the border between the engine and its users' own code.
//
// A Signature is all that it takes to check and plan a pipeline, and is stored with it. So only a process that runs
// tasks needs the code itself. That is called by the batch, whether it is part of the program or a WebAssembly module.
package code

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Kind is the place that a unit can take in a pipeline.
type Kind string

// The kinds. The Code of a Unit implements the interface that is named beside its kind.
const (
	FunctionKind  Kind = "function"  // Function
	AggregateKind Kind = "aggregate" // Aggregate
	OperatorKind  Kind = "operator"  // Configurable, which gives an Operator
)

// Signature is how a unit looks from outside.
type Signature struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Input is the arguments of a function or an aggregate, or the fields that an operator reads.
	Input []Field `json:"input,omitempty"`
	// Output has one field unless the unit is an operator.
	Output   []Field `json:"output,omitempty"`
	Settings []Field `json:"settings,omitempty"`
	// Timers says that an operator may set some.
	Timers bool `json:"timers,omitempty"`
}

// Field is a named value of a signature.
type Field struct {
	Name string      `json:"name"`
	Type record.Type `json:"type"`
	// Duration marks a setting of type Int that is written as a length of time.
	Duration bool `json:"duration,omitempty"`
}

// Takes reports whether a column of some type can be given for the field.
func (f Field) Takes(given record.Type) bool {
	return given == f.Type || given == record.Int && f.Type == record.Float
}

// Schema returns fields as those of a batch.
func Schema(fields []Field) record.Schema {
	schema := make(record.Schema, len(fields))
	for i, field := range fields {
		schema[i] = record.Field{Name: field.Name, Type: field.Type}
	}
	return schema
}

// Title names the unit in messages.
func (s *Signature) Title() string { return fmt.Sprintf("the %s %q", s.Kind, s.Name) }

// String spells the name and the fields.
func (s *Signature) String() string {
	spell := func(fields []Field) string {
		var spelled []string
		for _, field := range fields {
			spelled = append(spelled, strings.TrimSpace(field.Name+" "+field.Type.String()))
		}
		return strings.Join(spelled, ", ")
	}
	return fmt.Sprintf("%s(%s) giving %s", s.Name, spell(s.Input), spell(s.Output))
}

// Check refuses a signature that package operator cannot have made.
func (s *Signature) Check() error {
	for _, field := range slices.Concat(s.Input, s.Output, s.Settings) {
		if field.Type < record.String || field.Type > record.List {
			return fmt.Errorf("%s has a field of no known type", s.Title())
		}
	}
	if (s.Kind == FunctionKind || s.Kind == AggregateKind) && len(s.Output) != 1 {
		return fmt.Errorf("%s must have one result", s.Title())
	}
	return nil
}

// Unit is a function, an aggregate or an operator.
type Unit struct {
	Signature
	// Code is nil where only the signature is known.
	Code any
	// Err says why the unit could not be made.
	Err error
}

// Configurable is the code of a unit that takes settings.
type Configurable interface {
	// Configure returns the code with these settings, which are a JSON object or empty.
	Configure(settings string) (any, error)
}

// Library is the units of one program or module.
type Library []Unit

// Check returns what is wrong with the first unit that is faulty, or has the name of another.
func (l Library) Check() error {
	for i := range l {
		switch unit := &l[i]; {
		case unit.Err != nil:
			return fmt.Errorf("%s: %w", unit.Title(), unit.Err)
		case l.Find(unit.Kind, unit.Name) != unit:
			return fmt.Errorf("%s is registered twice; give one another name", unit.Title())
		}
		if err := l[i].Check(); err != nil {
			return err
		}
	}
	return nil
}

// Find returns nil if there is no such unit.
func (l Library) Find(kind Kind, name string) *Unit {
	for i := range l {
		if l[i].Kind == kind && l[i].Name == name {
			return &l[i]
		}
	}
	return nil
}

// Names returns those of one kind.
func (l Library) Names(kind Kind) (names []string) {
	for i := range l {
		if l[i].Kind == kind {
			names = append(names, l[i].Name)
		}
	}
	return names
}
