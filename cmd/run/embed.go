package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/dataplane/paths"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/statemgr"
)

// ErrRejected is wrapped by the error of an embedded run that is done, but has rejected records.
var ErrRejected = errors.New("some records were rejected")

// Embedded is one pipeline of a program that has no command line. It prints nothing, and leaves signals and Go's collector alone.
type Embedded struct {
	// File names Text in errors.
	File  string
	Text  []byte
	Units []code.Unit
}

// Surroundings are those of an embedded run, as the flags of the run command give them.
type Surroundings struct {
	Data   string
	Memory int64
	Stdin  io.Reader
	Stdout io.Writer
}

// define calls use with the pipeline and its code.
func (e Embedded) define(toRun bool, use func(pipeline.Definition, *linker.Linker) error) error {
	found, err := linker.New(e.Units)
	if err != nil {
		return err
	}
	defer found.Close()
	found.WillRun = toRun
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	definitions, err := pipeline.Define(e.File, e.Text, os.LookupEnv, directory, found)
	if err != nil {
		return err
	}
	if len(definitions) > 1 {
		return errors.New("a program embeds one pipeline at a time")
	}
	return use(definitions[0], found)
}

// Check returns what is wrong with the pipeline, if anything is.
func (e Embedded) Check() error {
	return e.define(false, func(pipeline.Definition, *linker.Linker) error { return nil })
}

// Apply is the apply command. Empty servers stands for those of the environment.
func (e Embedded) Apply(ctx context.Context, servers string) error {
	return e.define(false, func(definition pipeline.Definition, found *linker.Linker) error {
		client, err := command.ConnectNow(servers)
		if err == nil {
			_, err = client.Apply(ctx, cluster.Submission{Pipelines: []pipeline.Definition{definition}, Modules: found.Binaries()})
		}
		return err
	})
}

// Run is the run command, which the end of ctx interrupts.
func (e Embedded) Run(ctx context.Context, around Surroundings) (records pipeline.RecordCounts, err error) {
	err = e.define(true, func(definition pipeline.Definition, found *linker.Linker) (err error) {
		spec, err := definition.Parse()
		if err != nil {
			return err
		}
		if spec.Flink != nil {
			return errors.New("a pipeline on Flink cannot be embedded; apply it, or use the run command")
		}
		options := dataplane.Options{
			Stdin: around.Stdin, Stdout: &serialWriter{to: around.Stdout}, Code: found,
			Memory: statemgr.NewBudget(cmp.Or(around.Memory, memory.DefaultBudget()), cmp.Or(around.Data, memory.TemporaryDirectory())),
		}
		defer options.Memory.Close()
		if err = paths.Check(paths.OwnFiles{}, spec); err == nil {
			records, err = runEmbedded(ctx, spec, around.Data, options)
		}
		return err
	})
	return records, err
}

func runEmbedded(
	ctx context.Context, spec *pipeline.Spec, data string, options dataplane.Options,
) (_ pipeline.RecordCounts, err error) {
	var none pipeline.RecordCounts
	saved, err := openStorage(ctx, data)
	if err != nil {
		return none, err
	}
	defer func() { err = cmp.Or(err, saved.close()) }()
	if data != "" {
		if options.Checkpoints, err = saved.resume(ctx, spec); err != nil {
			return none, err
		}
	}
	control := controller.New(saved.store, controller.Options{})
	plan, err := control.FirstPlan(ctx, spec)
	if err != nil {
		return none, err
	}
	job, err := dataplane.Start(ctx, spec, plan, options)
	if err != nil {
		return none, err
	}
	running, ended := context.WithCancel(context.Background())
	var managing sync.WaitGroup
	managing.Go(func() { _ = control.Manage(running, spec, plan, job) }) // If it fails, the plan stays as it is.
	defer managing.Wait()
	defer ended()
	err = awaitEmbedded(ctx, spec, job, data != "")
	return job.Records(), err
}

func awaitEmbedded(ctx context.Context, spec *pipeline.Spec, job *dataplane.Job, resumable bool) error {
	defer context.AfterFunc(ctx, func() {
		if job.Live() || resumable {
			job.Stop()
		} else {
			job.Abort(ctx.Err())
		}
	})()
	err := job.Wait()
	switch url, first := job.Rejects(); {
	case err != nil:
		return err
	case !job.Finished() && !spec.Endless():
		return ctx.Err()
	case first.Step == "":
		return nil
	case spec.Rejection.Action == pipeline.Keep:
		return fmt.Errorf("%w, and are in %s; %s: %s", ErrRejected, url, first.Place(), first.Reason)
	default:
		return fmt.Errorf("%w; %s: %s", ErrRejected, first.Place(), first.Reason)
	}
}

// serialWriter lets several steps write to one writer.
type serialWriter struct {
	lock sync.Mutex
	to   io.Writer
}

func (w *serialWriter) Write(text []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.to.Write(text)
}
