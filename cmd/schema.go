package cmd

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/pipeline/schema"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of a pipeline file, for editors",
		Description: "An editor finds it by a first line in the pipeline file:\n" +
			"# yaml-language-server: $schema=pipeline.schema.json\n\n" +
			"Example: tsalps schema > pipeline.schema.json",
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return command.Misuse(c, "schema takes no arguments")
			}
			text, err := schema.JSON()
			if err == nil {
				_, err = fmt.Fprintf(c.App.Writer, "%s\n", text)
			}
			return err
		},
	}
}
