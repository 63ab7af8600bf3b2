package operator

import (
	"encoding/binary"
	"reflect"
	"time"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
)

const damagedState code.Crash = "has state that is damaged"

// input is what is left to read of a body.
type input struct{ data []byte }

func (in *input) take(count int) []byte {
	if count > len(in.data) {
		panic(damagedState)
	}
	taken := in.data[:count]
	in.data = in.data[count:]
	return taken
}

func (in *input) shape() shape { return shape(in.take(1)[0]) }

func (in *input) uint32() uint32 { return binary.LittleEndian.Uint32(in.take(4)) }

// body returns that of the next value.
func (in *input) body(of shape) []byte {
	if width := of.width(); width > 0 {
		return in.take(width)
	}
	return in.take(int(in.uint32()))
}

// place is where a value lies in a state.
type place struct {
	depth int
	// field is the innermost that holds it, or nil.
	field *storedField
}

func (p place) deeper() place { return place{p.depth + 1, p.field} }

func (p place) retyped() code.Crash {
	if p.field == nil {
		return "has state that was stored as another type; change it back, or give the code a new name"
	}
	return code.Crash("has state in which " + p.field.name + " was stored as another type; change it back, or give it a new name")
}

func (c *codec) expect(stored shape, at place) {
	if stored != c.shape {
		panic(at.retyped())
	}
}

// readBody sets a value that is zero.
func (c *codec) readBody(body []byte, value unsafe.Pointer, at place) {
	checkDepth(at.depth)
	switch in := (input{body}); c.shape {
	case stringShape:
		*(*string)(value) = string(body)
	case timeShape:
		instant := time.Unix(int64(binary.LittleEndian.Uint64(in.take(8))), int64(in.uint32())).UTC()
		if offset := int32(in.uint32()); offset != 0 {
			instant = instant.In(time.FixedZone("", int(offset)))
		}
		*(*time.Time)(value) = instant
	case structShape:
		c.readFields(in, value, at.deeper())
	case listShape:
		c.readList(in, value, at.deeper())
	case mapShape:
		c.readMap(in, value, at.deeper())
	default:
		copy(unsafe.Slice((*byte)(value), c.shape.width()), body)
	}
}

func (c *codec) readFields(in input, value unsafe.Pointer, at place) {
	for position := 0; len(in.data) > 0; position++ {
		tag, stored := in.uint32(), in.shape()
		body := in.body(stored)
		if field := c.field(tag, position); field != nil {
			at.field = field
			field.expect(stored, at)
			field.readBody(body, unsafe.Add(value, field.offset), at)
		}
	}
}

// field returns nil for one that the struct no longer has. Mostly it is at the same position as ever.
func (c *codec) field(tag uint32, position int) *storedField {
	if position < len(c.fields) && c.fields[position].tag == tag {
		return &c.fields[position]
	}
	for i := range c.fields {
		if c.fields[i].tag == tag {
			return &c.fields[i]
		}
	}
	return nil
}

func (c *codec) readList(in input, value unsafe.Pointer, at place) {
	if len(in.data) == 0 {
		return
	}
	c.item.expect(in.shape(), at)
	count, width := 0, c.item.shape.width()
	if width > 0 {
		count = len(in.data) / width
	} else {
		for rest := in; len(rest.data) > 0; count++ {
			rest.body(c.item.shape)
		}
	}
	first := c.makeList(value, count, at)
	if width > 0 {
		copy(unsafe.Slice((*byte)(first), count*width), in.data)
		return
	}
	size := int(c.item.of.Size())
	for i := range count {
		c.item.readBody(in.body(c.item.shape), unsafe.Add(first, i*size), at)
	}
}

// makeList gives a list room for so many items, and returns the place of the first.
func (c *codec) makeList(value unsafe.Pointer, count int, at place) unsafe.Pointer {
	switch kind := c.of.Kind(); {
	case kind == reflect.Slice:
		// The spare item lets the next append do without an allocation.
		list := reflect.NewAt(c.of, value).Elem()
		list.Grow(count + 1)
		list.SetLen(count)
		return list.UnsafePointer()
	case kind == reflect.Pointer && count <= 1:
		*(*unsafe.Pointer)(value) = reflect.New(c.item.of).UnsafePointer()
		return *(*unsafe.Pointer)(value)
	case kind == reflect.Array && count <= c.of.Len():
		return value
	default:
		panic(at.retyped())
	}
}

func (c *codec) readMap(in input, value unsafe.Pointer, at place) {
	if len(in.data) == 0 {
		return
	}
	c.key.expect(in.shape(), at)
	c.item.expect(in.shape(), at)
	entries, key, item := reflect.MakeMap(c.of), reflect.New(c.key.of), reflect.New(c.item.of)
	for len(in.data) > 0 {
		key.Elem().SetZero()
		item.Elem().SetZero()
		c.key.readBody(in.body(c.key.shape), key.UnsafePointer(), at)
		c.item.readBody(in.body(c.item.shape), item.UnsafePointer(), at)
		entries.SetMapIndex(key.Elem(), item.Elem())
	}
	reflect.NewAt(c.of, value).Elem().Set(entries)
}
