package main

import (
	"github.com/tsalps/tsalps/dataplane/wasm/testdata/units"
	"github.com/tsalps/tsalps/operator"
)

func init() { operator.Export(units.All()...) }

func main() {}
