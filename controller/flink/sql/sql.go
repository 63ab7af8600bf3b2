// Package sql compiles a pipeline to a script of Flink SQL. It reads no file and no clock.
//
// Each step becomes a view, and each write an INSERT of one statement set. Flink plans the job, and its own operators
// filter, group and join. Whatever it would read, compute or spell in another way than our engine comes from package
// library: the connector and the format "tsalps", and the functions whose names start with TSALPS_.
//
// Beside its fields a view has columns whose names start with #, such as a record's place in its file. A step
// that can reject a record first gives each a #fault, and those that have one go to the rejects.
package sql

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/expression"
)

// Earlier says what becomes of the output of an earlier run.
type Earlier string

// Refuse fails the job if a directory has parts, and replaces a single file.
const (
	Refuse    Earlier = ""
	Overwrite Earlier = "overwrite"
	Append    Earlier = "append"
)

// Options are what a script depends on beside its pipeline.
type Options struct {
	// Directory is where relative paths start.
	Directory string
	// Run tells this run's scratch files from those of another.
	Run     string
	Earlier Earlier
	// TwoPhase has every aggregate of endless input combine its records before the exchange. A savepoint suits both ways.
	TwoPhase bool
	// Sizes gives, by the id of a vertex, the number of tasks that it starts with.
	Sizes map[string]int
	// Trial matters only to a harmless copy.
	Trial Trial
}

// Program is what Flink's client is given.
type Program struct {
	Settings   map[string]string `json:"settings"`
	Statements []string          `json:"statements"`

	secrets []string
}

// Hide takes the program's secrets out of what Flink says about it.
func (p Program) Hide(text string) string {
	for _, secret := range slices.SortedFunc(slices.Values(p.secrets), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, secret, access.Secret{}.String())
	}
	return text
}

// Script is a compiled pipeline. It holds no secret.
type Script struct {
	// Endless is false for a job in batch mode, which has no checkpoints and is not rescaled.
	Endless bool
	// Rejects is where the rejects go, and is empty if none are kept.
	Rejects string
	// Printed lists the files in which a finished job has left the rows for standard output.
	Printed []string

	program Program
	spec    *pipeline.Spec
	options Options
}

// Check refuses a pipeline that has no exact translation.
func Check(spec *pipeline.Spec) error {
	_, err := Compile(spec, Options{})
	return err
}

// Compile translates a pipeline that has steps. An error names the step that cannot run on Flink, and the reason.
func Compile(spec *pipeline.Spec, options Options) (*Script, error) {
	return compile(spec, options, func(secret access.Secret) (string, error) { return secret.String(), nil })
}

// Reveal returns the program with the values that its secrets have now.
func (s *Script) Reveal() (Program, error) {
	revealed, err := compile(s.spec, s.options, access.Secret.Reveal)
	if err != nil {
		return Program{}, err
	}
	return revealed.program, nil
}

// Text returns the script as Flink's SQL client reads it. library is the path of our jar.
func (s *Script) Text(library string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "-- The pipeline %s, for Flink 2.2\n", s.spec.Name)
	for _, key := range slices.Sorted(maps.Keys(s.program.Settings)) {
		fmt.Fprintf(&text, "SET %s = %s;\n", expression.SQLText(key), expression.SQLText(s.program.Settings[key]))
	}
	fmt.Fprintf(&text, "ADD JAR %s;\n", expression.SQLText(library))
	for _, statement := range s.program.Statements {
		fmt.Fprintf(&text, "\n%s;\n", statement)
	}
	return text.String()
}

// StagesOf returns the stages that a vertex of an endless job runs, with that of its head first. It returns nil for a
// vertex that Flink starts at another place than a read, an aggregate or a join, as it does at some unions.
func (s *Script) StagesOf(vertex string) []*pipeline.Stage {
	head := regexp.MustCompile(`^(?:Source: )?([^ ]+) \((?:read|after read|keyed)\)`).FindStringSubmatch(vertex)
	at := slices.IndexFunc(s.spec.Stages, func(stage *pipeline.Stage) bool { return head != nil && stage.Name == head[1] })
	if at < 0 {
		return nil
	}
	stages := []*pipeline.Stage{s.spec.Stages[at]}
	if strings.HasSuffix(head[0], "(read)") {
		return stages
	}
	for _, stage := range s.spec.Stages[at+1:] {
		if len(stage.Steps[0].From) == 1 && stage.Partitioning == pipeline.None && slices.Contains(stages, stage.From[0]) {
			stages = append(stages, stage)
		}
	}
	return stages
}
