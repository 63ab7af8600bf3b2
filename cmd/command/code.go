package command

import (
	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/dataplane/linker"
)

// LinkerKey is where the application's metadata has the Linker.
const LinkerKey = "linker"

// Linker returns the users' code of this process.
func Linker(c *cli.Context) *linker.Linker { return c.App.Metadata[LinkerKey].(*linker.Linker) }
