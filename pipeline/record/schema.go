// Package record holds the typed, columnar batches in which records travel.
//
// A Batch is a view: its columns point into an Arena, into the bytes that were
// read, or into another batch. Nobody writes to a column once it is built, so
// views are shared freely, and they all die together when the arena is reset.
// A batch that leaves its task is copied into an arena of its own by Clone.
package record

import "slices"

// Type is the type of a field. The zero Type marks an absent column.
type Type uint8

// The types of fields. Only expressions make a List, whose items are strings.
const (
	String Type = iota + 1
	Int
	Float
	Bool
	Time
	JSON
	List
)

// String returns the name that pipeline files use for t.
func (t Type) String() string {
	return [...]string{"absent", "string", "int", "float", "bool", "time", "json", "list"}[t]
}

// Field is a named, typed part of a record.
type Field struct {
	Name string
	Type Type
}

// Schema lists the fields of a batch in the order of its columns.
type Schema []Field

// Index returns the position of the named field, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return f.Name == name })
}

// Names returns the names of the fields, in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}
