package campaign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// patience is how long a wait may get no nearer to its end. A cluster that is only slow keeps getting nearer.
	patience = time.Minute
	// restartPause is the least time between two starts of a process.
	restartPause = time.Second
)

// supervisor starts processes that have ended, as systemd or Kubernetes would. That is all the help that the cluster gets.
type supervisor struct {
	*rig.Rig
	last time.Time
	// restarts counts those of processes that ended by themselves.
	restarts int
}

func (v *supervisor) revive() error {
	if time.Since(v.last) < restartPause {
		return nil
	}
	for _, process := range v.Processes() {
		if process.Ended() {
			v.last, v.restarts = time.Now(), v.restarts+1
			if err := process.Start(); err != nil {
				return err
			}
		}
	}
	return nil
}

// await polls until unmet gives no error. It gives up once the distance that comes with the error has stopped shrinking.
func (s *site) await(ctx context.Context, unmet func() (distance int, err error)) error {
	for before, since := math.MaxInt, time.Now(); ; {
		distance, lack := unmet()
		switch {
		case lack == nil:
			return nil
		case distance < before:
			since = time.Now()
		case time.Since(since) > patience:
			return errors.Join(fmt.Errorf("no progress for %v: %w", patience, lack), s.problems(ctx))
		}
		before = distance
		if err := errors.Join(sleep.For(ctx, pollInterval), s.supervisor.revive()); err != nil {
			return err
		}
	}
}

// problems returns what the cluster says is wrong.
func (s *site) problems(ctx context.Context) (all error) {
	for _, j := range s.jobs {
		status, err := s.Status(ctx, j.alias)
		if err != nil {
			return err
		} else if status.Problem != "" {
			all = errors.Join(all, fmt.Errorf("%s is %s: %s", j.name, status.State, status.Problem))
		}
	}
	return all
}

// awaitRecovery returns once all output has caught up with a reading that is yet to be fed, and the cluster is whole.
func (s *site) awaitRecovery(ctx context.Context) error {
	mark := s.due() + 1
	if err := s.awaitOutput(ctx, func(output) int { return mark }); err != nil {
		return err
	}
	return s.awaitMembers(ctx)
}

func (s *site) awaitReady(ctx context.Context, process *rig.Process) error {
	return s.await(ctx, func() (int, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return 1, process.Ready(ctx)
	})
}

func (s *site) awaitMembers(ctx context.Context) error {
	for _, process := range s.Processes() {
		if err := s.awaitReady(ctx, process); err != nil {
			return fmt.Errorf("%s is not back: %w", process.Name, err)
		}
	}
	return s.await(ctx, func() (int, error) {
		members, err := s.Members(ctx)
		absent := servers + workers + 1
		for _, server := range members.Servers {
			if server.State == "leader" || server.State == "follower" {
				absent--
			}
		}
		for _, worker := range members.Workers {
			if worker.State == "ready" {
				absent--
			}
		}
		if err == nil && absent != 0 {
			err = fmt.Errorf("the cluster is not whole: %+v %+v", members.Servers, members.Workers)
		}
		return 1, err
	})
}

// findCrash returns an error if a process has ever panicked, though the supervisor has made up for it.
func (s *site) findCrash() error {
	for _, process := range s.Processes() {
		log, err := os.ReadFile(process.LogFile())
		if err != nil {
			return err
		} else if bytes.Contains(log, []byte("\ngoroutine ")) {
			return fmt.Errorf("%s has crashed: see %s", process.Name, process.LogFile())
		}
	}
	return nil
}
