// Command wordcount is tsalps with a function and an aggregate of its own.
package main

import (
	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/examples/wordcount/words"
)

func main() { tsalps.Main(words.Units()...) }
