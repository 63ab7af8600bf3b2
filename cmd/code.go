package cmd

import (
	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/dataplane/linker"
)

const linkerKey = "linker"

// linkerOf returns the users' code of this process.
func linkerOf(c *cli.Context) *linker.Linker { return c.App.Metadata[linkerKey].(*linker.Linker) }
