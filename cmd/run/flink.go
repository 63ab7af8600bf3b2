package run

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// letGoTime is how long Ctrl-C waits for an answer about a job that is only managed, and needs nothing more of Flink.
const letGoTime = time.Second

// flinkRun follows one pipeline of the run command on Flink. Nothing is asked of Flink until it is awaited.
type flinkRun struct {
	*flink.Run
	*launcher
	spec *pipeline.Spec
}

func (l *launcher) prepareOnFlink(ctx context.Context, spec *pipeline.Spec) (run *flinkRun, err error) {
	run = &flinkRun{spec: spec, launcher: l}
	earlier := map[file.Existing]sql.Earlier{file.Replace: sql.Overwrite, file.Append: sql.Append}
	run.Run, err = flink.NewRun(ctx, spec, flink.RunOptions{
		Store: l.store, Control: l.control, Tell: run.say,
		Output: flink.Output{Earlier: earlier[l.options.Existing], Stdout: l.options.Stdout},
	})
	return run, err
}

func (r *flinkRun) abort(error) {}

func (r *flinkRun) await(interrupted context.Context) (status int) {
	running, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(interrupted, func() {
		again, stop := command.UntilInterrupted(running)
		defer stop()
		if r.Stop(); r.spec.Adopts() {
			defer time.AfterFunc(letGoTime, giveUp).Stop()
		} else {
			r.say("interrupted: stopping the job; press Ctrl-C again to leave it to Flink")
		}
		<-again.Done()
		giveUp()
	})()
	showEnd := r.host.Add(r.control, r.spec, r.Run)
	began := time.Now()
	record, err := r.Wait(running)
	showEnd(record.Phase == raftstore.Finished, err)
	r.endProgress(r.spec)
	switch {
	case err != nil:
		return r.fail(err.Error())
	case r.spec.Adopts() || record.Phase == raftstore.Finished:
	case record.Live():
		return r.fail(fmt.Sprintf("interrupted again; job %s may still run in Flink", record.Flink.ID))
	case !r.spec.Endless():
		return r.fail("interrupted before the end of the input")
	case r.blobs != nil:
		r.say("the same command goes on from there")
	}
	if r.summariseOnFlink(r.spec, time.Since(began)); record.Flink.Records.Rejected > 0 {
		return command.StatusRejected
	}
	return 0
}

func (r *flinkRun) say(text string) { r.tellDecision(r.spec.Name, text) }

func (r *flinkRun) fail(problem string) (status int) {
	r.messages.Printf("tsalps: %s: %s", r.spec.Name, problem)
	return command.StatusFailed
}
