package operator

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// layout is where the columns of a batch lie in a user's type. Reflection makes it once; rows then go by its offsets.
type layout []slot

// slot is one column's place.
type slot struct {
	code.Field
	offset uintptr
	// of is the Go type, without the pointer if it is nullable.
	of       reflect.Type
	nullable bool
	// marshalled marks a JSON value that goes through encoding/json.
	marshalled bool
}

// rowLayout lays out a struct, with a column for each exported field.
func rowLayout(t reflect.Type) (layout, error) {
	if !isRow(t) {
		return nil, fmt.Errorf("a record must be a struct, not %s", t)
	}
	var slots layout
	for field := range t.Fields() {
		name, kept := fieldName(field)
		var (
			more layout
			err  error
		)
		switch {
		case kept && field.Anonymous && isRow(field.Type):
			more, err = rowLayout(field.Type)
		case kept && field.IsExported():
			more, err = valueLayout(name, field.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", t.Name(), field.Name, err)
		}
		for _, s := range more {
			if slices.ContainsFunc(slots, func(other slot) bool { return other.Name == s.Name }) {
				return nil, fmt.Errorf("%s has two fields that stand for %q", t, s.Name)
			}
			s.offset += field.Offset
			slots = append(slots, s)
		}
	}
	if len(slots) == 0 && t.NumField() > 0 {
		return nil, fmt.Errorf("%s has no exported field; start their names with a capital", t)
	}
	return slots, nil
}

// argumentLayout lays out a struct of arguments, or a lone one.
func argumentLayout(t reflect.Type) (layout, error) {
	if isRow(t) {
		return rowLayout(t)
	}
	return valueLayout("x", t)
}

// valueLayout lays out a type as one column.
func valueLayout(name string, t reflect.Type) (layout, error) {
	s := slot{Field: code.Field{Name: name}, of: t}
	if t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer && !isRow(t.Elem()) {
		s.of, s.nullable = t.Elem(), true
	}
	switch kind := s.of.Kind(); {
	case isTime(s.of):
		s.Type = record.Time
	case kind == reflect.String:
		s.Type = record.String
	case kind == reflect.Int || kind == reflect.Int64:
		s.Type, s.Duration = record.Int, s.of == reflect.TypeFor[time.Duration]()
	case kind == reflect.Float64:
		s.Type = record.Float
	case kind == reflect.Bool:
		s.Type = record.Bool
	case s.of == reflect.TypeFor[json.RawMessage]():
		s.Type = record.JSON
	case kind == reflect.Slice && s.of.Elem().Kind() == reflect.String:
		s.Type = record.List
	case slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map, reflect.Struct, reflect.Pointer}, kind):
		s.Type, s.marshalled = record.JSON, true
	default:
		return nil, fmt.Errorf("no field can hold a %s; use string, int64, float64, bool or time.Time", t)
	}
	return layout{s}, nil
}

func isRow(t reflect.Type) bool { return t.Kind() == reflect.Struct && !isTime(t) }

// isTime holds for a type that is declared from time.Time too.
func isTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

func (l layout) fields() []code.Field {
	var fields []code.Field
	for _, s := range l {
		fields = append(fields, s.Field)
	}
	return fields
}

// in returns the slot's place in a row.
func (s *slot) in(row unsafe.Pointer) unsafe.Pointer { return unsafe.Add(row, s.offset) }

// fieldName returns the name by which a field is known outside Go, and false if it is to be left out.
func fieldName(field reflect.StructField) (string, bool) {
	if tag := field.Tag.Get("tsalps"); tag != "" {
		return tag, tag != "-"
	}
	var name strings.Builder
	runes := []rune(field.Name)
	for i, r := range runes {
		// A word starts at a capital after a small letter, and at the last of several capitals before one: userID, HTTPStatus.
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' &&
			(!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return name.String(), field.Name != "_"
}
