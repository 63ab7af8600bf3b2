package operator

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// stateVersion is the first byte of a stored state, which goes on with its shape and its body. The zero state has no bytes.
const stateVersion = 1

// mostStateBytes bounds the state of one key.
const mostStateBytes = 64 << 20

// stateCodec stores values of a user's type. It is safe for concurrent use, and panics with a code.Crash where it fails.
type stateCodec[State any] struct {
	root *codec
	zero []byte
	// flat says that a value refers to no other memory.
	flat bool
}

func newStateCodec[State any]() (*stateCodec[State], error) {
	root, err := codecs{}.of(reflect.TypeFor[State]())
	if err != nil {
		return nil, fmt.Errorf("its state cannot be stored: %w", err)
	}
	c := &stateCodec[State]{root: root, flat: root.flat}
	c.zero = c.encode(nil, new(State))
	return c, nil
}

// encode appends a state.
func (c *stateCodec[State]) encode(data []byte, state *State) []byte {
	start := len(data)
	data = c.root.appendBody(append(data, stateVersion, byte(c.root.shape)), unsafe.Pointer(state), 0)
	switch encoded := data[start:]; {
	case len(encoded) > mostStateBytes:
		panic(code.Crash(fmt.Sprintf("has more than %d MiB of state for one key", mostStateBytes>>20)))
	case bytes.Equal(encoded, c.zero):
		return data[:start]
	default:
		return data
	}
}

// decode replaces a state with one that shares no memory with data.
func (c *stateCodec[State]) decode(data []byte, state *State) {
	var zero State
	if *state = zero; len(data) == 0 {
		return
	}
	if data[0] != stateVersion {
		panic(code.Crash(fmt.Sprintf("has state in format %d, and this build reads format %d: upgrade it", data[0], stateVersion)))
	}
	stored := input{data: data[1:]}
	c.root.expect(stored.shape(), place{})
	c.root.readBody(stored.data, unsafe.Pointer(state), place{})
}

// stateColumn builds a column of encoded states.
type stateColumn struct{ record.Column }

func newStateColumn(rows int, arena *record.Arena) *stateColumn {
	const bytesPerRow = 32 // More than this comes from the heap.
	return &stateColumn{record.Column{Type: record.String, Spans: arena.Spans(rows)[:0], Text: arena.Text(rows * bytesPerRow)[:0]}}
}

// end makes a row of what has been appended to Text.
func (c *stateColumn) end(text []byte) {
	if len(text) > mostTextBytes {
		panic(code.Crash(fmt.Sprintf("has more than %d MiB of state for the keys of one batch", mostTextBytes>>20)))
	}
	c.Spans, c.Text = append(c.Spans, record.Span{Start: uint32(len(c.Text)), End: uint32(len(text))}), text
}

func (c *stateColumn) column() record.Column {
	c.Text = slices.Grow(c.Text, record.Padding)
	return c.Column
}
