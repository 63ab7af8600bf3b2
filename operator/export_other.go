//go:build !wasip1

package operator

// Export makes units those of this WebAssembly module. Call it from an init function, since main never runs, and build with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared
//
// In any other build it does nothing, so the module's package can be tested like any other.
func Export(...Unit) {}
