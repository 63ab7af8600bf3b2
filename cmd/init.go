package cmd

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/dataplane/starter"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "print a first pipeline for a file of your own",
		ArgsUsage: "SAMPLE",
		Description: "It reads JSON lines, CSV, Avro, an access log or text.\n\n" +
			"Example: tsalps init orders.csv > orders.yaml && tsalps run orders.yaml",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "encoding", Usage: "the `NAME` of the text's encoding, such as windows-1252", DefaultText: "utf-8"},
			&cli.BoolFlag{Name: "demo", Usage: "replay the sample into a slow step, to watch it scale", DisableDefaultText: true},
		},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return command.Misuse(c, "init takes one sample file")
			}
			options := starter.Options{Encoding: c.String("encoding"), Demo: c.Bool("demo")}
			text, err := starter.Pipeline(c.Context, c.Args().First(), options)
			if err == nil {
				_, err = io.WriteString(c.App.Writer, text)
			}
			return err
		},
	}
}
