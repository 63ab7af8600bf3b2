package wasm

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/record"
)

// handmade is the sections of a module.
type handmade map[byte][]byte

func named(name string, rest ...byte) []byte { return append(appendSized(nil, []byte(name)), rest...) }

// starting returns a module with 64 MiB of memory and the right exports, whose first function starts it with this body.
func starting(body ...byte) handmade {
	return handmade{
		typeSection:     {1, 0x60, 0, 0},
		importSection:   slices.Concat([]byte{1}, named(abi.Host), named(abi.Tick, 0, 0)),
		functionSection: {1, 0},
		memorySection:   appendNumber([]byte{1, 0}, 1024),
		globalSection:   {0},
		exportSection: slices.Concat([]byte{4},
			named(initializer, 0, 1), named(abi.Reserve, 0, 1), named(abi.Serve, 0, 1), named(abi.Progress, 0, 1)),
		codeSection: appendSized([]byte{1}, slices.Concat([]byte{1, 1, typeI32}, body, []byte{opEnd})),
	}
}

func (m handmade) with(id byte, parts ...[]byte) handmade {
	m[id] = slices.Concat(parts...)
	return m
}

func (m handmade) binary() []byte {
	binary := []byte(magic)
	for _, id := range slices.Sorted(maps.Keys(m)) {
		binary = appendSized(append(binary, id), m[id])
	}
	return binary
}

// jumping has a first segment that jumps to the second, which jumps back.
func jumping() handmade {
	return starting(opLoop, typeNone, opBlock, typeNone, opBlock, typeNone, opLocalGet, 0, opBrTable, 1, 0, 1, opEnd,
		opI32Const, 1, opLocalSet, 0, opBr, 1, opEnd, opI32Const, 0, opLocalSet, 0, opBr, 0, opEnd)
}

func TestAFileThatIsNoSuchModuleIsToldApart(t *testing.T) {
	importing := func(from, name string) []byte {
		return starting().with(importSection, []byte{1}, named(from), named(name, 0, 0)).binary()
	}
	for want, binary := range map[string][]byte{
		"it is no WebAssembly module; build one with GOOS=wasip1": []byte("\x7fELF"),
		"it is larger than 32 MiB":                                make([]byte, MaxModuleBytes+1),
		"but not one that calls operator.Export":                  starting().with(exportSection, []byte{0}).binary(),
		"not one that calls operator.Export; build":               importing("wasi_snapshot_preview1", "sched_yield"),
		`it imports "sleep" from "gojs"`:                          importing("gojs", "sleep"),
		"a later version of package operator":                     importing("tsalps2", abi.Tick),
	} {
		if _, err := Load(t.Context(), binary, Interpreter()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCountsThatPromiseGigabytesAreRefusedBeforeRoomIsMade(t *testing.T) {
	const startSection = 8
	huge, atZero := appendNumber(nil, 1<<32-1), []byte{1, 0, opI32Const, 0, opEnd}
	damaged := []handmade{
		starting().with(typeSection, []byte{1, 0x60}, huge),
		starting().with(tableSection, []byte{1, 0x70, 0}, huge),
		starting().with(exportSection, []byte{1}, huge),
		starting().with(elementSection, atZero, huge),
		starting().with(dataSection, atZero, huge),
		starting().with(codeSection, appendSized([]byte{1}, slices.Concat([]byte{1}, huge, []byte{typeI32, opEnd}))),
		starting().with(startSection, []byte{1}),
		starting(opI32Const, 0, opGlobalSet, 0), // That would be the fuel.
	}
	for id := byte(typeSection); id <= dataSection; id++ {
		damaged = append(damaged, starting().with(id, huge))
	}
	for number, module := range damaged {
		if _, err := rewrite(module.binary()); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("module %d: %v", number, err)
		}
	}
}

func TestAModuleThatNeverStartsIsStopped(t *testing.T) {
	wipe := append(appendConstant([]byte{opI32Const, 0, opI32Const, 0}, 64<<20), opPrefix, memoryFill, 0)
	for name, module := range map[string]handmade{
		"a loop": starting(opLoop, typeNone, opBr, 0, opEnd), "jumps": jumping(), "moves": starting(slices.Repeat(wipe, 300)...),
	} {
		m, err := newModule(t.Context(), module.binary(), Compiler(""))
		if err != nil {
			t.Fatal(name, err)
		}
		m.patience = 10 * time.Millisecond
		if err := m.describe(t.Context()); err == nil || !strings.Contains(err.Error(), "did not return within") {
			t.Errorf("%s: %v", name, err)
		}
		m.Close()
	}
	if _, err := Load(t.Context(), starting(opCall, 1).binary(), Interpreter()); err == nil ||
		!strings.Contains(err.Error(), "stack overflow") {
		t.Errorf("recursion: %v", err)
	}
}

func TestColumnsThatWouldHarmTheWorkerAreRefused(t *testing.T) {
	const rows = 300
	text := make([]byte, 1<<20)
	whole := slices.Repeat([]record.Span{{End: uint32(len(text))}}, rows)
	flags := abi.Of(rows, record.Column{Type: record.Bool, Bools: slices.Repeat([]bool{true}, rows)})
	encoded := flags.Encode(nil)
	encoded[len(encoded)-rows/2] = 2
	flags, _, _ = record.Decode(encoded, new(record.Arena))
	for _, column := range []record.Column{
		flags.Columns[0],
		{Type: record.String, Spans: whole, Text: text},
		{Type: record.List, Spans: slices.Repeat([]record.Span{{End: 1}}, rows), Items: whole[:1], Text: text},
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("the column of type %s was accepted", column.Type)
				}
			}()
			columnsOf(new(abi.Of(rows, column)), rows, column.Type)
		}()
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(jumping().binary())
	f.Fuzz(func(t *testing.T, binary []byte) {
		if rewritten, err := rewrite(binary); err == nil && len(rewritten) > 40*len(binary) {
			t.Fatalf("%d bytes became %d", len(binary), len(rewritten))
		}
		if module, err := newModule(t.Context(), binary, Compiler("")); err == nil {
			module.Close()
		}
	})
}
