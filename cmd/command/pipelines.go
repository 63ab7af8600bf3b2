package command

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/dataplane/paths"
	"github.com/tsalps/tsalps/pipeline"
)

// OwnFiles returns the files that only this process knows to be in use.
func OwnFiles(pipelineFile string) paths.OwnFiles {
	own := paths.OwnFiles{Source: pipelineFile}
	if isRegular(os.Stdin) {
		own.Stdin = "/dev/stdin"
	}
	if isRegular(os.Stdout) {
		own.Stdout = "/dev/stdout"
	}
	return own
}

func isRegular(stream *os.File) bool {
	info, err := stream.Stat()
	return err == nil && info.Mode().IsRegular()
}

// LoadDefinitions reads and checks the file that is a command's one argument.
func LoadDefinitions(c *cli.Context) ([]pipeline.Definition, error) {
	if c.NArg() != 1 {
		return nil, Misuse(c, c.Command.Name+" takes one pipeline file")
	}
	directory, err := os.Getwd()
	if err != nil {
		return nil, cli.Exit(err, StatusUsage)
	}
	file, err := os.Open(c.Args().First())
	if err != nil {
		return nil, cli.Exit(err, StatusUsage)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	definitions, err := pipeline.DefineFrom(c.Args().First(), file, os.LookupEnv, directory, Linker(c))
	if err != nil {
		return nil, cli.Exit(err, StatusUsage)
	}
	return definitions, nil
}

// LoadPipelines is LoadDefinitions for a command that takes each pipeline by itself.
func LoadPipelines(c *cli.Context) ([]*pipeline.Spec, error) {
	definitions, err := LoadDefinitions(c)
	if err != nil {
		return nil, err
	}
	return ParseEach(c, definitions)
}

// ParseEach returns the pipelines with their paths as written, if they can run side by side.
func ParseEach(c *cli.Context, definitions []pipeline.Definition) (specs []*pipeline.Spec, err error) {
	specs = make([]*pipeline.Spec, len(definitions))
	for i, definition := range definitions {
		if specs[i], err = ParseForItsEngine(definition); err != nil {
			return nil, cli.Exit(err, StatusUsage)
		}
	}
	if err := paths.Check(OwnFiles(c.Args().First()), specs...); err != nil {
		return nil, cli.Exit(err, StatusUsage)
	}
	return specs, nil
}

// ParseForItsEngine also refuses steps that Flink cannot run, if that is the pipeline's engine.
func ParseForItsEngine(definition pipeline.Definition) (*pipeline.Spec, error) {
	spec, err := definition.ParseInPlace()
	if err == nil && spec.Flink != nil && !spec.Adopts() {
		err = sql.Check(spec)
	}
	return spec, err
}
