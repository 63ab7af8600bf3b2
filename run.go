package tsalps

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/tsalps/tsalps/cmd/run"
	"github.com/tsalps/tsalps/pipeline"
)

// ErrRejected is wrapped by the error of a run that is done, but has rejected records. The command exits with 3 for it.
var ErrRejected = run.ErrRejected

// Options are those of [Pipeline.Run].
type Options struct {
	// Data is a directory in which to take checkpoints, and from whose last one to go on.
	Data string
	// Memory is the size of the process, in bytes, beyond which state moves to disk. The default is 75% of the machine.
	Memory int64
}

// Counts are the records of a run.
type Counts = pipeline.RecordCounts

// Check returns what is wrong with the pipeline, if anything is.
func (p *Pipeline) Check() error {
	return p.embed(run.Embedded.Check)
}

// Run runs the pipeline in this process, under the same controller as on a cluster, until its input ends or ctx does.
// Endless input then stops cleanly. Input that ends gives ctx's error, and leaves no output unless there is Data to go on from.
func (p *Pipeline) Run(ctx context.Context, options Options) (counts Counts, err error) {
	around := run.Surroundings{Data: options.Data, Memory: options.Memory, Stdin: os.Stdin, Stdout: os.Stdout}
	done := make(chan struct{})
	defer close(done)
	if p.input != nil {
		around.Stdin = p.input(done)
	}
	if p.output != nil {
		around.Stdout = p.output()
	}
	err = p.embed(func(e run.Embedded) (err error) {
		counts, err = e.Run(ctx, around)
		return err
	})
	return counts, err
}

// Apply creates or edits the pipeline on a cluster, as the command does. servers is ADDR[,ADDR], or empty for its default.
func (p *Pipeline) Apply(ctx context.Context, servers string) error {
	if p.input != nil || p.output != nil {
		return errors.New("a cluster cannot reach the Feed or the Take of this program; read and write URLs")
	}
	return p.embed(func(e run.Embedded) error { return e.Apply(ctx, servers) })
}

func (p *Pipeline) embed(use func(run.Embedded) error) error {
	text, err := p.YAML()
	if err != nil {
		return err
	}
	return use(run.Embedded{File: cmp.Or(p.name, "pipeline") + ".yaml", Text: text, Units: p.units})
}
