package cmd

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
)

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print the version of this binary", Description: "Example: tsalps version -o json",
		Flags: []cli.Flag{command.OutputFlag()},
		Action: func(c *cli.Context) error {
			asJSON, err := command.WantsJSON(c)
			switch {
			case err != nil:
			case c.Args().Present():
				err = command.Misuse(c, "version takes no arguments")
			case asJSON:
				err = screen.PrintJSON(c.App.Writer, command.ThisBuild())
			default:
				_, err = fmt.Fprintln(c.App.Writer, "tsalps version", command.ThisBuild())
			}
			return err
		},
	}
}
