package wasm

import (
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/operator/abi"
)

// tinyModule has one import, and one function whose first segment jumps to the second, which jumps back.
func tinyModule(from, name string) []byte {
	section := func(id byte, parts ...[]byte) []byte { return appendSized([]byte{id}, slices.Concat(parts...)) }
	body := []byte{
		1, 1, typeI32, opLoop, typeNone, opBlock, typeNone, opBlock, typeNone, opLocalGet, 0, opBrTable, 1, 0, 1, opEnd,
		opI32Const, 1, opLocalSet, 0, opBr, 1, opEnd, opI32Const, 0, opLocalSet, 0, opBr, 0, opEnd, opEnd,
	}
	return slices.Concat([]byte(magic), section(1, []byte{1, 0x60, 0, 0}),
		section(importSection, []byte{1}, appendSized(nil, []byte(from)), appendSized(nil, []byte(name)), []byte{0, 0}),
		section(3, []byte{1, 0}), section(globalSection, []byte{0}), section(codeSection, appendSized([]byte{1}, body)))
}

func TestAFileThatIsNoSuchModuleIsToldApart(t *testing.T) {
	for want, binary := range map[string][]byte{
		"it is no WebAssembly module; build one with GOOS=wasip1": []byte("\x7fELF"),
		"it is larger than 32 MiB":                                make([]byte, MaxModuleBytes+1),
		"but not one that calls operator.Export":                  tinyModule(abi.Host, abi.Tick),
		"not one that calls operator.Export; build":               tinyModule("wasi_snapshot_preview1", "sched_yield"),
		`it imports "sleep" from "gojs"`:                          tinyModule("gojs", "sleep"),
		"a later version of package operator":                     tinyModule("tsalps2", abi.Tick),
	} {
		if _, err := Load(t.Context(), binary, Interpreter()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(tinyModule(abi.Host, abi.Tick))
	f.Fuzz(func(t *testing.T, binary []byte) {
		if rewritten, err := rewrite(binary); err == nil && len(rewritten) > 40*len(binary) {
			t.Fatalf("%d bytes became %d", len(binary), len(rewritten))
		}
	})
}
