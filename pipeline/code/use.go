package code

import (
	"fmt"
	"slices"
)

// Use is one place where a pipeline calls a unit.
type Use struct {
	Signature
	// Given is the settings that the place gives, as a JSON object, or empty.
	Given string
	// Code is set by Link. It is that of the Unit, with the settings.
	Code any
}

// Link gives the use its code, from the library of a process or a module that is named by where.
func (u *Use) Link(library Library, where string) (err error) {
	unit := library.Find(u.Kind, u.Name)
	switch {
	case unit == nil || unit.Code == nil:
		return fmt.Errorf("%s does not have %s: run the program that registers it there, or put it in a WebAssembly module",
			where, u.Title())
	case !slices.Equal(unit.Input, u.Input) || !slices.Equal(unit.Output, u.Output) || unit.Timers != u.Timers:
		return fmt.Errorf("%s has another version of %s, %s, than the pipeline was applied with, %s: "+
			"run the same program on all workers, and apply with it", where, u.Title(), unit, &u.Signature)
	}
	configurable, takesSettings := unit.Code.(Configurable)
	if u.Code = unit.Code; takesSettings {
		if u.Code, err = configurable.Configure(u.Given); err != nil {
			return fmt.Errorf("%s: %w", u.Title(), err)
		}
	}
	return nil
}

// Scope is the units that one pipeline may call, and the calls that it makes. A nil Scope has none.
type Scope struct {
	// Program is the units of the process, and Module those of the pipeline's module, which hide them.
	Program, Module Library
	// Hash is that of the module.
	Hash string
	Uses []*Use
}

// Unit returns nil if there is none of that name.
func (s *Scope) Unit(kind Kind, name string) *Unit {
	if s == nil {
		return nil
	}
	if unit := s.Module.Find(kind, name); unit != nil {
		return unit
	}
	return s.Program.Find(kind, name)
}

// Use notes a call of a unit, and returns nil if there is none of that name.
func (s *Scope) Use(kind Kind, name string) *Use {
	unit := s.Unit(kind, name)
	if unit == nil {
		return nil
	}
	use := &Use{Signature: unit.Signature}
	s.Uses = append(s.Uses, use)
	return use
}

// Names returns those of one kind.
func (s *Scope) Names(kind Kind) []string {
	if s == nil {
		return nil
	}
	return slices.Concat(s.Module.Names(kind), s.Program.Names(kind))
}
