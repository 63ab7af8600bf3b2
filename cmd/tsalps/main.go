// Command tsalps runs stream pipelines that size themselves.
package main

import (
	"os"
	_ "time/tzdata" // Time zones work on machines that have no zone database.

	"github.com/tsalps/tsalps/cmd"
)

func main() { os.Exit(cmd.Main(os.Args)) }
