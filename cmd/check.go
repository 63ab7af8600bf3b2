package cmd

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/flink/library"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

func checkCommand() *cli.Command {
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
	definitions, err := loadDefinitions(c)
	if err != nil {
		return err
	}
	counted, err := takeCensus(ownFiles(c.Args().First()), definitions)
	if err != nil {
		return cli.Exit(err, statusUsage)
	}
	if c.Bool("sql") || counted.grouped == 0 && len(definitions) <= grouping.MostDetailed {
		specs, err := parseEach(c, definitions)
		switch {
		case err != nil:
			return err
		case c.Bool("sql"):
			return printSQL(c, specs)
		default:
			return printStages(c.App.Writer, specs)
		}
	}
	if err := counted.paths.Check(); err != nil {
		return cli.Exit(err, statusUsage)
	}
	return counted.print(c.App.Writer)
}

// loadDefinitions reads and checks the file that is a command's one argument.
func loadDefinitions(c *cli.Context) ([]pipeline.Definition, error) {
	if c.NArg() != 1 {
		return nil, misuse(c, c.Command.Name+" takes one pipeline file")
	}
	directory, err := os.Getwd()
	if err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	file, err := os.Open(c.Args().First())
	if err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	definitions, err := pipeline.DefineFrom(c.Args().First(), file, os.LookupEnv, directory, linkerOf(c))
	if err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	return definitions, nil
}

// loadPipelines is loadDefinitions for a command that takes each pipeline by itself.
func loadPipelines(c *cli.Context) ([]*pipeline.Spec, error) {
	definitions, err := loadDefinitions(c)
	if err != nil {
		return nil, err
	}
	return parseEach(c, definitions)
}

// parseEach returns the pipelines with their paths as written, if they can run side by side.
func parseEach(c *cli.Context, definitions []pipeline.Definition) (specs []*pipeline.Spec, err error) {
	specs = make([]*pipeline.Spec, len(definitions))
	for i, definition := range definitions {
		if specs[i], err = parseForItsEngine(definition); err != nil {
			return nil, cli.Exit(err, statusUsage)
		}
	}
	if err := dataplane.CheckPaths(ownFiles(c.Args().First()), specs...); err != nil {
		return nil, cli.Exit(err, statusUsage)
	}
	return specs, nil
}

func parseForItsEngine(definition pipeline.Definition) (*pipeline.Spec, error) {
	spec, err := definition.ParseInPlace()
	if err == nil && spec.Flink != nil && !spec.Adopts() {
		err = sql.Check(spec)
	}
	return spec, err
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	return io.ReadAll(io.LimitReader(file, limit))
}

func printStages(out io.Writer, specs []*pipeline.Spec) error {
	text := newPage(out)
	for i, spec := range specs {
		if i > 0 {
			text.line("")
		}
		text.line("pipeline %s: latency goal %v, recovery goal %v", spec.Name, spec.Goals.Latency, spec.Goals.Recovery)
		if len(specs) > 1 && spec.Alone != "" {
			text.line("It shares nothing with other pipelines, because %s.", spec.Alone)
		}
		if spec.Adopts() {
			text.line("It manages the Flink job %q at %s, whose vertices are its stages.", spec.Flink.Job, spec.Flink.URL)
			continue
		}
		text.head("STAGE", "FROM", "TASKS", "PARTITIONING", "STEPS")
		text.spare("FROM", "PARTITIONING")
		for _, stage := range spec.Stages {
			var from, steps []string
			for _, upstream := range stage.From {
				from = append(from, upstream.Name)
			}
			for _, step := range stage.Steps {
				steps = append(steps, step.Name)
			}
			text.row(stage.Name, cmp.Or(strings.Join(from, ", "), "-"), boundsText(stage.Parallelism), stage.Partitioning,
				strings.Join(steps, ", "))
		}
	}
	return text.flush()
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
			return cli.Exit(err, statusUsage)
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

func boundsText(bounds pipeline.Bounds) string {
	if bounds.Min == bounds.Max {
		return strconv.Itoa(bounds.Min)
	}
	return fmt.Sprintf("%d to %d", bounds.Min, bounds.Max)
}
