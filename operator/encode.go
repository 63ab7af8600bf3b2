package operator

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
)

// mostDepth bounds how deeply a state nests, and so ends a circle of pointers.
const mostDepth = 10_000

func checkDepth(depth int) {
	if depth > mostDepth {
		panic(code.Crash(fmt.Sprintf("has state that is nested more than %d deep, or whose pointers form a circle", mostDepth)))
	}
}

func (c *codec) appendValue(data []byte, value unsafe.Pointer, depth int) []byte {
	if width := c.shape.width(); width > 0 {
		return append(data, unsafe.Slice((*byte)(value), width)...)
	}
	start := len(data)
	data = c.appendBody(append(data, 0, 0, 0, 0), value, depth+1)
	binary.LittleEndian.PutUint32(data[start:], uint32(len(data)-start-4))
	return data
}

func (c *codec) appendBody(data []byte, value unsafe.Pointer, depth int) []byte {
	checkDepth(depth)
	switch c.shape {
	case stringShape:
		return append(data, *(*string)(value)...)
	case timeShape:
		at := *(*time.Time)(value)
		_, offset := at.Zone()
		data = binary.LittleEndian.AppendUint64(data, uint64(at.Unix()))
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, uint32(at.Nanosecond())), uint32(offset))
	case structShape:
		for i := range c.fields {
			field := &c.fields[i]
			data = append(binary.LittleEndian.AppendUint32(data, field.tag), byte(field.shape))
			data = field.appendValue(data, unsafe.Add(value, field.offset), depth)
		}
		return data
	case listShape:
		return c.appendList(data, value, depth)
	case mapShape:
		return c.appendMap(data, value, depth)
	default:
		return c.appendValue(data, value, depth)
	}
}

func (c *codec) appendList(data []byte, value unsafe.Pointer, depth int) []byte {
	first, count := value, 1
	switch c.of.Kind() {
	case reflect.Array:
		count = c.of.Len()
	case reflect.Slice:
		first, count = unsafe.Pointer(unsafe.SliceData(*(*[]struct{})(value))), len(*(*[]struct{})(value))
	default:
		first = *(*unsafe.Pointer)(value)
	}
	if first == nil {
		return data
	}
	data = append(data, byte(c.item.shape))
	if width := c.item.shape.width(); width > 0 {
		return append(data, unsafe.Slice((*byte)(first), count*width)...)
	}
	size := int(c.item.of.Size())
	for i := range count {
		data = c.item.appendValue(data, unsafe.Add(first, i*size), depth)
	}
	return data
}

func (c *codec) appendMap(data []byte, value unsafe.Pointer, depth int) []byte {
	entries := reflect.NewAt(c.of, value).Elem()
	if entries.IsNil() {
		return data
	}
	data = append(data, byte(c.key.shape), byte(c.item.shape))
	key, item := reflect.New(c.key.of), reflect.New(c.item.of)
	for entry := entries.MapRange(); entry.Next(); {
		key.Elem().SetIterKey(entry)
		item.Elem().SetIterValue(entry)
		data = c.item.appendValue(c.key.appendValue(data, key.UnsafePointer(), depth), item.UnsafePointer(), depth)
	}
	return data
}
