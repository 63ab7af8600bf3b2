package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// warnAfter is how long a run goes on before it warns of misread input without waiting for its end.
const warnAfter = 5 * time.Second

// pipelineRun follows one pipeline of the run command to its end, and tells the user how it went.
type pipelineRun struct {
	spec *pipeline.Spec
	plan pipeline.Plan
	job  *dataplane.Job
	// engine is the job as the controller drives it, and group is nil unless it is a group's.
	engine  controller.Engine
	group   *lone.Group
	control *controller.Controller
	host    *lone.Host
	*reporter
	began time.Time
	// resumable says that the run takes checkpoints.
	resumable bool
}

// awaitAll lets each pipeline end by itself, so that one that fails stops no other, and returns the worst status.
func (l *launcher) awaitAll(runs []launched) error {
	for _, run := range runs {
		l.follow(run.await)
	}
	l.following.Wait()
	for _, status := range []int{command.StatusFailed, command.StatusRejected} {
		if _, had := l.statuses.Load(status); had {
			return cli.Exit("", status)
		}
	}
	return nil
}

// follow has awaitAll wait for one more job. Once that has begun, only a job that it waits for may add another.
func (l *launcher) follow(await func(interrupted context.Context) int) {
	l.following.Go(func() { l.statuses.Store(await(l.interrupted), true) })
}

// see returns when the job has ended, and whether an interrupt kept it from the end of its input.
func (r *pipelineRun) see(interrupted context.Context) (cutShort bool, err error) {
	running, ended := context.WithCancel(context.Background())
	var helpers sync.WaitGroup
	var shown lone.Job = r.job
	if r.group != nil {
		shown = r.group
		helpers.Go(func() { r.group.Follow(running, r.spec) })
	}
	showEnd := r.host.Add(r.control, r.spec, shown)
	helpers.Go(func() {
		if err := r.control.Manage(running, r.spec, r.plan, r.engine); err != nil {
			r.say("the plan stays as it is from now on: %v", err)
		}
	})
	helpers.Go(func() { r.warn(running) })
	helpers.Go(func() { r.tellTroubles(running, r.spec.Name, r.job.Troubles) })
	helpers.Go(func() {
		select {
		case <-interrupted.Done():
			cutShort = !r.spec.Endless()
			r.interrupt(running)
		case <-running.Done():
		}
	})
	err = r.job.Wait()
	ended()
	helpers.Wait()
	showEnd(err == nil && r.job.Finished(), err)
	return cutShort, err
}

func (r *pipelineRun) await(interrupted context.Context) (status int) {
	cutShort, err := r.see(interrupted)
	retired := r.group != nil && r.group.Retire(context.WithoutCancel(interrupted))
	records := r.job.Records()
	if r.endProgress(r.spec); err == nil && !retired {
		r.summarise(r.spec, records, r.job.Tally(), time.Since(r.began))
		if r.group != nil {
			r.summariseMembers(r.group, time.Since(r.began))
		}
	}
	if records.Rejected > 0 {
		r.reportRejects(records)
		status = command.StatusRejected
	}
	if failed := r.failedMembers(err); failed > 0 {
		r.messages.Printf("tsalps: %s: %s failed", r.spec.Name, plural.Count(failed, "pipeline"))
		status = command.StatusFailed
	}
	switch {
	case retired:
		return status
	case err != nil:
		r.messages.Printf("tsalps: %s: %s", r.spec.Name, command.Advised(err.Error()))
	case r.resumable && !r.job.Finished():
		if r.say("stopped at a checkpoint; the same command goes on from there"); !cutShort {
			return status
		}
	case cutShort && !r.resumable:
		r.say("interrupted before the end of the input: the output covers only what was read")
	default:
		return status
	}
	return command.StatusFailed
}

// failedMembers counts those of a group that has not failed as a whole.
func (r *pipelineRun) failedMembers(failure error) int {
	if r.group == nil || failure != nil {
		return 0
	}
	return r.group.Failures()
}

// warn tells of misread input while the run goes on and at its end, each warning once.
func (r *pipelineRun) warn(running context.Context) {
	said := map[string]bool{}
	for ended := false; !ended; {
		select {
		case <-running.Done():
			ended = true
		case <-time.After(r.paced(warnAfter)):
		}
		for _, warning := range r.job.Warnings() {
			if !said[warning] {
				said[warning] = true
				r.say("warning: %s", warning)
			}
		}
	}
}

// interrupt answers Ctrl-C. Half a result from files is thrown away, unless it can be gone on from; anything else is finished.
func (r *pipelineRun) interrupt(running context.Context) {
	if !r.job.Live() && !r.resumable {
		r.job.Abort(errors.New("interrupted before the end of the input; no output file was made or changed"))
		return
	}
	again, stop := command.UntilInterrupted(running)
	defer stop()
	r.say("interrupted: finishing what has been read; press Ctrl-C again to give up")
	r.job.Stop()
	<-again.Done()
	r.job.Abort(errors.New("interrupted again; the records that were still on their way are not in the output"))
}

func (r *pipelineRun) reportRejects(records pipeline.RecordCounts) {
	url, first := r.job.Rejects()
	if r.group != nil && r.spec.Rejection.URL() == "" {
		url = "NAME.rejects.jsonl for each pipeline" + alsoIn(url)
	} else if r.spec.Rejection.ByMember {
		url = "the file of each pipeline" + alsoIn(url)
	}
	late := ""
	if records.Late > 0 {
		late = fmt.Sprintf(" (%d late)", records.Late)
	}
	switch r.spec.Rejection.Action {
	case pipeline.Halt:
		return // The failure names the record.
	case pipeline.Skip:
		r.say("skipped %s%s", plural.Count(records.Rejected, "record"), late)
	case pipeline.Keep:
		r.say("rejected %s%s; see %s", plural.Count(records.Rejected, "record"), late, url)
	}
	if first.Step != "" {
		r.messages.Print(display.Inert("  " + first.Place() + ": " + first.Reason))
	}
}

// alsoIn names the file in which a large group puts the rejects that concern several pipelines, if it has made that.
func alsoIn(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return ", and " + path + " for those that several share"
}

func (r *pipelineRun) say(format string, args ...any) {
	r.messages.Printf("%s: %s", r.spec.Name, fmt.Sprintf(format, args...))
}
