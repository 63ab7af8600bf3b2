// Command tsalps runs stream pipelines that size themselves.
package main

import (
	"os"

	"github.com/tsalps/tsalps/cmd"
)

func main() { os.Exit(cmd.Main(os.Args)) }
