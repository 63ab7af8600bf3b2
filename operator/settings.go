package operator

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tsalps/tsalps/pipeline/code"
)

// settings are the exported fields of an operator's value, which a pipeline may set.
type settings struct {
	// defaults is a struct or a pointer to one, or any other value if there are no settings.
	defaults reflect.Value
	layout   layout
}

func newSettings(defaults any) (s settings, err error) {
	s.defaults = reflect.ValueOf(defaults)
	fields := reflect.Indirect(s.defaults)
	if !fields.IsValid() {
		return s, errors.New("it is nil")
	}
	exported := func(field reflect.StructField) bool {
		_, kept := fieldName(field)
		return kept && field.IsExported()
	}
	if isRow(fields.Type()) && slices.ContainsFunc(reflect.VisibleFields(fields.Type()), exported) {
		s.layout, err = rowLayout(fields.Type())
	}
	return s, err
}

// own returns a pointer to a copy of the defaults.
func (s settings) own() reflect.Value {
	own := reflect.New(reflect.Indirect(s.defaults).Type())
	own.Elem().Set(reflect.Indirect(s.defaults))
	return own
}

// apply returns a copy of the defaults with the settings of a JSON object, once its Prepare method, if any, has accepted them.
func (s settings) apply(given string) (configured any, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = errors.New("its Prepare " + code.Explain(panicked))
		}
	}()
	own := s.own()
	var values map[string]json.RawMessage
	if given != "" {
		if err := json.Unmarshal([]byte(given), &values); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := s.set(own, name, values[name]); err != nil {
			return nil, fmt.Errorf("the setting %q: %w", name, err)
		}
	}
	if prepared, ok := own.Interface().(interface{ Prepare() error }); ok {
		err = prepared.Prepare()
	}
	return own.Interface(), err
}

func (s settings) set(own reflect.Value, name string, value []byte) error {
	position := slices.IndexFunc(s.layout, func(each slot) bool { return each.Name == name })
	if position < 0 {
		return errors.New("this version of the operator does not have it")
	}
	slot := &s.layout[position]
	of := slot.of
	if slot.nullable {
		of = reflect.PointerTo(of)
	}
	// Left as it is, a default would be written into, which other pipelines share.
	field := reflect.NewAt(of, slot.in(own.UnsafePointer()))
	field.Elem().SetZero()
	return json.Unmarshal(value, field.Interface())
}
