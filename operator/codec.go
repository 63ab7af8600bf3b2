package operator

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
)

// Stored state describes itself, so that a reader can pass over what it no longer has. All numbers are little-endian.
//
//	value    the body of a number; or the length of any other body, in 4 bytes, and that body
//	number   its bytes in memory; a bool is one byte
//	string   its bytes
//	time     Unix seconds in 8 bytes, nanoseconds in 4, and the offset of its zone in seconds in 4
//	struct   for each field, the CRC-32 of its name, its shape in 1 byte, and its value
//	list     nothing if it is nil; or the shape of its items, and their values. Arrays and pointers are lists too
//	map      nothing if it is nil; or the shapes of its keys and items, and their values in pairs
//
// Checkpoints hold this encoding, so a change to it needs a new stateVersion.

// shape is the stored form of a type. That of a number is its class plus its bytes.
type shape byte

const (
	stringShape shape = iota + 1
	timeShape
	structShape
	listShape
	mapShape

	boolClass, intClass, uintClass, floatClass, complexClass shape = 0x20, 0x40, 0x60, 0x80, 0xa0
	widthBits                                                shape = 0x1f
)

// width returns the bytes of a number, and 0 for any other shape.
func (s shape) width() int {
	if s < boolClass {
		return 0
	}
	return int(s & widthBits)
}

// codec stores the values of one type.
type codec struct {
	of    reflect.Type
	shape shape
	// flat says that a value refers to no other memory.
	flat bool
	// key and item are those of a map or a list, and fields those of a struct.
	key, item *codec
	fields    []storedField
}

type storedField struct {
	*codec
	name   string
	tag    uint32
	offset uintptr
}

// codecs holds those made so far, so that a type may contain itself.
type codecs map[reflect.Type]*codec

func (made codecs) of(t reflect.Type) (_ *codec, err error) {
	if c := made[t]; c != nil {
		return c, nil
	}
	c := &codec{of: t}
	made[t] = c
	switch kind := t.Kind(); {
	case classOf(kind) != 0:
		c.shape, c.flat = classOf(kind)+shape(t.Size()), true
	case kind == reflect.String:
		c.shape = stringShape
	case isTime(t):
		c.shape = timeShape
	case t.PkgPath() == "unique" || kind == reflect.Map && t.Key().Kind() == reflect.Pointer:
		// Such as that inside a netip.Addr, whose copy would equal no other address.
		err = fmt.Errorf("a %s goes by addresses in memory, which do not last; keep a string or a number in its place", t)
	case kind == reflect.Struct:
		c.shape = structShape
		err = made.addFields(c)
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Pointer:
		c.shape = listShape
		if c.item, err = made.of(t.Elem()); err == nil {
			c.flat = kind == reflect.Array && c.item.flat
		}
	case kind == reflect.Map:
		c.shape = mapShape
		if c.key, err = made.of(t.Key()); err == nil {
			c.item, err = made.of(t.Elem())
		}
	default:
		err = fmt.Errorf("a %s has no stored form; use a concrete type, or leave the field out with the tag `tsalps:\"-\"`", t)
	}
	return c, err
}

func classOf(kind reflect.Kind) shape {
	switch {
	case kind == reflect.Bool:
		return boolClass
	case reflect.Int <= kind && kind <= reflect.Int64:
		return intClass
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return uintClass
	case kind == reflect.Float32 || kind == reflect.Float64:
		return floatClass
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return complexClass
	default:
		return 0
	}
}

func (made codecs) addFields(c *codec) error {
	flat := true
	for field := range c.of.Fields() {
		name, kept := fieldName(field)
		if !kept {
			flat = false
			continue
		}
		inner, err := made.of(field.Type)
		if err != nil {
			return fmt.Errorf("%s.%s: %w", c.of.Name(), field.Name, err)
		}
		tag := crc32.ChecksumIEEE([]byte(name))
		if slices.ContainsFunc(c.fields, func(other storedField) bool { return other.tag == tag }) {
			return fmt.Errorf("%s.%s would be stored under the same name as another field; give it a tag", c.of.Name(), field.Name)
		}
		c.fields, flat = append(c.fields, storedField{inner, c.of.Name() + "." + field.Name, tag, field.Offset}), flat && inner.flat
	}
	c.flat = flat
	return nil
}
