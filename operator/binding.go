package operator

import (
	"reflect"
	"slices"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Binding turns structs into the engine's batches and back. It is for packages tsalps and operatortest.
type Binding[T any] struct{ reader[T] }

// Bind returns the binding of a struct. asText gives a []string the type json, as it has in a file, in place of list.
func Bind[T any](asText bool) (*Binding[T], error) {
	slots, err := rowLayout(reflect.TypeFor[T]())
	for i := range slots {
		if asText && slots[i].Type == record.List {
			slots[i].Type, slots[i].marshalled = record.JSON, true
		}
	}
	return &Binding[T]{reader[T]{layout: slots}}, err
}

// Schema returns the fields of the batches.
func (b *Binding[T]) Schema() record.Schema { return code.Schema(b.layout.fields()) }

// Batch returns the batch of some values.
func (b *Binding[T]) Batch(values []T, arena *record.Arena) (record.Batch, error) {
	out := newWriter[T](b.layout, len(values), arena)
	for _, value := range values {
		if err := out.write(value); err != nil {
			return record.Batch{}, err
		}
	}
	batch := out.batch(arena)
	return batch, code.VetAll(b.layout.fields(), &batch)
}

// Values returns those of a batch.
func (b *Binding[T]) Values(batch *record.Batch) ([]T, error) {
	in := b.read(batch)
	defer b.release(in)
	for _, fault := range in.faults {
		if fault != nil {
			return nil, fault
		}
	}
	return slices.Clone(in.values), nil
}
