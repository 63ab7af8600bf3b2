package operator

import (
	"unsafe"

	"github.com/tsalps/tsalps/operator/abi"
)

//nolint:gochecknoglobals // The exports of a module have no other way to its units.
var guest struct {
	abi.Guest
	collector
}

// Export makes units those of this WebAssembly module. Call it from an init function, since main never runs, and build with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared
func Export(units ...Unit) { guest.Units = append(guest.Units, units...) }

//go:wasmimport tsalps1 tick
func tick()

//go:wasmexport tsalps_reserve
func reserve(bytes uint32) unsafe.Pointer {
	guest.collectIfDue()
	return unsafe.Pointer(unsafe.SliceData(guest.Reserve(int(bytes))))
}

//go:wasmexport tsalps_serve
func serve() uint64 {
	answer := guest.Serve()
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(answer))))<<32 | uint64(len(answer))
}

//go:wasmexport tsalps_progress
func progress() unsafe.Pointer {
	tick() // Without one call, the linker would drop the import.
	return unsafe.Pointer(&guest.Call.At)
}
