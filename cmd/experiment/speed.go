package experiment

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/speed"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

func speedCommand() *cli.Command {
	return &cli.Command{
		Name:        "speed",
		Usage:       "measure throughput, memory, start-up and latency on books and Reddit comments",
		Description: "Example: tsalps experiment speed --books 'text/*.gz' --comments 'reddit/*.gz' --only throughput",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "books", Usage: "the text files, as a `GLOB`"},
			&cli.StringFlag{Name: "comments", Usage: "the Reddit comment dumps, as a `GLOB`"},
			&cli.StringFlag{Name: "flink", Usage: "a `PROGRAM` that times the same jobs on Flink (see docs/benchmarks.md)"},
			&cli.Int64Flag{Name: "megabytes", Value: 200, Usage: "repeat the books to this size, and the comments to twice that"},
			&cli.IntFlag{Name: "runs", Value: 7, Usage: "time each job so often, and report the median"},
			&cli.StringFlag{Name: "only", Value: strings.Join(speed.Parts(), ","), Usage: "the `PARTS` to run"},
		},
		Action: func(c *cli.Context) (err error) {
			config := speed.Config{
				Books: c.String("books"), Comments: c.String("comments"), Peer: c.String("flink"),
				Megabytes: c.Int64("megabytes"), Runs: c.Int("runs"), Parts: strings.Split(c.String("only"), ","),
			}
			if config.Books == "" || config.Comments == "" || config.Megabytes < 1 || config.Runs < 1 {
				return command.Misuse(c, "give --books and --comments, and at least 1 for --megabytes and --runs")
			}
			if err := knownParts(config.Parts, speed.Parts()); err != nil {
				return err
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			return speed.Run(c.Context, config, c.App.Writer)
		},
	}
}

func knownParts(parts, known []string) error {
	for _, part := range parts {
		if !slices.Contains(known, part) {
			return cli.Exit(suggest.Unknown("part", part, known), command.StatusUsage)
		}
	}
	return nil
}
