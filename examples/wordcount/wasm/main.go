// Command wasm is the word count's code as a WebAssembly module, for a plain tsalps:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o words.wasm ./examples/wordcount/wasm
package main

import (
	"github.com/tsalps/tsalps/examples/wordcount/words"
	"github.com/tsalps/tsalps/operator"
)

func init() { operator.Export(words.Units()...) } //nolint:gochecknoinits // A module's main never runs.

func main() {}
