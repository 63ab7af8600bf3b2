// Package tsalps is the Go API of TS-ALPS, a stream processor that sizes itself.
//
// Write your own code as a [Function], an [AggregateFunction] or a [Keyed] operator, and then:
//
//   - call [Main], for the whole tsalps command line with your code in it;
//   - or build a [Pipeline] in code, to run it in your own program or to apply it to a cluster.
//
// A pipeline that is built in code is the pipeline file that [Pipeline.YAML] prints. So each string means what it
// does there, ${NAME} too, and whatever has no field here can be given by its key in the file.
package tsalps

import (
	"os"
	_ "time/tzdata" // Time zones work on machines that have no zone database.

	"github.com/tsalps/tsalps/cmd"
)

// Main is the tsalps command, whose pipelines can call these units. It does not return.
//
// Run your program as each worker, and use it to check, run and apply the pipelines that call the units.
// Servers with no worker, and all other commands, may be a plain tsalps.
func Main(units ...Unit) { os.Exit(cmd.Main(os.Args, units...)) }
