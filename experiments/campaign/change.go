package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

const (
	mostTasks = 4
	// commandPatience is past any wait of a command for a fault to be over.
	commandPatience = 3 * patience
	// usageStatus is that of a command that was put wrongly.
	usageStatus = 2
)

// verb is a kind of change.
type verb string

const (
	rescale   verb = "a rescale"
	migration verb = "a migration"
	edit      verb = "an edit"
)

// change is something that an operator does to the job of an index. None alters the job's rows.
type change struct {
	verb verb
	job  int
}

func (c change) String() string { return fmt.Sprint(c.verb, " of ", newJobs()[c.job].name) }

func allChanges() (all []change) {
	for job := range newJobs() {
		all = append(all, change{rescale, job}, change{migration, job}, change{edit, job})
	}
	return all
}

// scene is who has which role just before a change.
type scene struct {
	members rig.Members
	status  rig.Status
}

func (s *site) look(ctx context.Context, c change) (now scene, err error) {
	err = s.await(ctx, func() (_ int, err error) {
		if now.members, err = s.Members(ctx); err == nil {
			now.status, err = s.Status(ctx, s.jobs[c.job].alias)
		}
		if err == nil && !now.isCast() {
			err = fmt.Errorf("%s does not run, or the cluster is not whole", now.status.Name)
		}
		return 1, err
	})
	return now, err
}

// isCast reports whether the job runs and every role has a process. Just after an election, a leader may not know yet.
func (now scene) isCast() bool {
	return now.status.State == "running" && now.status.Lead != "" && now.members.Leader != "" && len(now.status.Stages) > 0 &&
		!slices.ContainsFunc(now.status.Stages, func(stage rig.Stage) bool { return len(stage.Tasks) == 0 })
}

// commandFor picks a size or a worker other than the present one.
func (s *site) commandFor(c change, now scene, random *rand.Rand) ([]string, error) {
	j, stage := s.jobs[c.job], pick(random, now.status.Stages...)
	switch c.verb {
	case rescale:
		size := 1 + (stage.Parallelism+random.IntN(mostTasks-1))%mostTasks
		return []string{"rescale", j.alias, stage.Steps[0], fmt.Sprint(size)}, nil
	case migration:
		// The first task of all takes the lead with it.
		task := pick(random, now.status.Stages[0].Tasks[0], pick(random, stage.Tasks...))
		others := slices.DeleteFunc(now.workers(), func(name string) bool { return name == task.Worker })
		return []string{"migrate", j.alias, task.ID, pick(random, others...)}, nil
	default:
		return s.revise(j)
	}
}

func (now scene) workers() (names []string) {
	for _, worker := range now.members.Workers {
		names = append(names, worker.Name)
	}
	return names
}

// attempt is a command that runs in the background. A fault may make it fail, and it is not tried again.
type attempt struct {
	done chan struct{}
	// failure and hung are set once done is closed.
	failure error
	hung    bool
}

// begin returns when the leader has logged a decision, which is how a change starts, or when the command has ended.
func (s *site) begin(ctx context.Context, command []string, now scene) *attempt {
	logged := func() int64 {
		if info, err := os.Stat(s.Process(now.members.Leader).LogFile()); err == nil {
			return info.Size()
		}
		return 0
	}
	before, a := logged(), &attempt{done: make(chan struct{})}
	go func() {
		defer close(a.done)
		ctx, cancel := context.WithTimeout(ctx, commandPatience)
		defer cancel()
		_, a.failure = s.Run(ctx, command...)
		a.hung = errors.Is(ctx.Err(), context.DeadlineExceeded)
	}()
	for a.running() && logged() == before {
		time.Sleep(time.Millisecond)
	}
	return a
}

func (a *attempt) running() bool {
	select {
	case <-a.done:
		return false
	default:
		return true
	}
}

// wait returns an error if the command ended in a way that no fault excuses.
func (a *attempt) wait() error {
	<-a.done
	if a.hung {
		return fmt.Errorf("no answer for %v: %w", commandPatience, a.failure)
	} else if exit, ran := errors.AsType[*exec.ExitError](a.failure); !ran || exit.ExitCode() == usageStatus {
		return a.failure
	}
	return nil
}
