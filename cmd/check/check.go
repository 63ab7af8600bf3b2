// Package check is the check command, which says how the pipelines of a file would run.
package check

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/flink/library"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
)

// Command returns tsalps check.
func Command() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "validate a pipeline file and print its stages, or the groups that its pipelines make",
		ArgsUsage:   "FILE",
		Description: "Example: tsalps check examples/wordcount.yaml",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "sql", Usage: "print the Flink SQL that the steps compile to"}},
		Action:      check,
	}
}

func check(c *cli.Context) error {
	definitions, err := command.LoadDefinitions(c)
	if err != nil {
		return err
	}
	counted, err := Group(command.OwnFiles(c.Args().First()), definitions)
	if err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	if c.Bool("sql") || !counted.HasGroups() && len(definitions) <= grouping.MostDetailed {
		specs, err := command.ParseEach(c, definitions)
		switch {
		case err != nil:
			return err
		case c.Bool("sql"):
			return printSQL(c, specs)
		default:
			return printStages(c.App.Writer, specs)
		}
	}
	if err := counted.CheckPaths(); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	return counted.print(c.App.Writer)
}

func printStages(out io.Writer, specs []*pipeline.Spec) error {
	text := screen.NewPage(out)
	for i, spec := range specs {
		if i > 0 {
			text.Line("")
		}
		text.Line("pipeline %s: latency goal %v, recovery goal %v", spec.Name, spec.Goals.Latency, spec.Goals.Recovery)
		if len(specs) > 1 && spec.Alone != "" {
			text.Line("It shares nothing with other pipelines, because %s.", spec.Alone)
		}
		if spec.Adopts() {
			text.Line("It manages the Flink job %q at %s, whose vertices are its stages.", spec.Flink.Job, spec.Flink.URL)
			continue
		}
		text.Head("STAGE", "FROM", "TASKS", "PARTITIONING", "STEPS")
		text.Spare("FROM", "PARTITIONING")
		for _, stage := range spec.Stages {
			var from, steps []string
			for _, upstream := range stage.From {
				from = append(from, upstream.Name)
			}
			for _, step := range stage.Steps {
				steps = append(steps, step.Name)
			}
			text.Row(stage.Name, cmp.Or(strings.Join(from, ", "), "-"), display.Bounds(stage.Parallelism), stage.Partitioning,
				strings.Join(steps, ", "))
		}
	}
	return text.Flush()
}

// printSQL leaves the jar that the scripts need in the user's cache, so that Flink's own client can run them.
func printSQL(c *cli.Context, specs []*pipeline.Spec) error {
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	var scripts []*sql.Script
	for _, spec := range specs {
		script, err := sql.Compile(spec, sql.Options{Directory: directory})
		if err != nil {
			return cli.Exit(err, command.StatusUsage)
		}
		scripts = append(scripts, script)
	}
	jar, err := os.UserCacheDir()
	if err == nil {
		jar, err = library.Install(filepath.Join(jar, "tsalps"))
	}
	if err != nil {
		jar = library.Name()
		fmt.Fprintf(c.App.ErrWriter, "The jar was not saved: %s. To run the script by hand, give this user a cache directory.\n",
			display.Inert(err.Error()))
	}
	var texts []string
	for _, script := range scripts {
		texts = append(texts, script.Text(jar))
	}
	_, err = io.WriteString(c.App.Writer, strings.Join(texts, "\n"))
	return err
}
