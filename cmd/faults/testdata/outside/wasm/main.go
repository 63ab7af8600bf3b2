package main

import (
	"example.com/outside/code"
	"github.com/tsalps/tsalps/operator"
)

func init() { operator.Export(code.Units()...) }

func main() {}
