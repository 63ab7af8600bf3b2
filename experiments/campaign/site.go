package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// The last server is a worker too, as servers are by default.
	servers, workers           = 3, 3
	pollInterval, feedInterval = 50 * time.Millisecond, 200 * time.Millisecond
	// lastLook is how long outputs are read after their pipelines have stopped.
	lastLook = 10 * pollInterval
)

// site is a cluster with its brokers, whose jobs are being fed and whose output is being checked.
type site struct {
	*rig.Rig
	jobs  []*job
	kafka *kafkaEnd
	mqtt  *mqttEnd
	// fail ends the context of all that is done at the site.
	fail       context.CancelCauseFunc
	supervisor supervisor

	began            time.Time
	stopFeeding      context.CancelFunc
	feeders, readers sync.WaitGroup
	closers          []func()
}

// atSite runs work on a new site, and then checks the last of its output. After a failure it keeps the site's directory.
func atSite(parent context.Context, program string, work func(context.Context, *site) error) error {
	dir, err := os.MkdirTemp("", "tsalps-campaign-")
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(parent)
	s := &site{Rig: &rig.Rig{Program: program, Dir: dir, Proxied: true, PipedLogs: true}, jobs: newJobs(), fail: fail}
	s.supervisor.Rig = s.Rig
	if err = s.open(ctx); err == nil {
		err = work(ctx, s)
	}
	if err == nil {
		err = errors.Join(s.finish(ctx), s.findCrash())
	}
	if cause := context.Cause(ctx); err == nil || cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	failed := err != nil && parent.Err() == nil
	if fail(nil); failed {
		s.saveEvidence(parent)
	}
	if s.close(); failed {
		return fmt.Errorf("%w\nthe logs, data and output are kept in %s", err, dir)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// check takes the error of work in the background.
func (s *site) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

func (s *site) open(ctx context.Context) error {
	if err := errors.Join(s.openKafka(), s.openMQTT(ctx)); err != nil {
		return err
	}
	s.readers.Go(func() { s.readOutputs(ctx) })
	if err := s.startCluster(ctx); err != nil {
		return err
	}
	for _, j := range s.jobs {
		command, err := s.revise(j)
		if err != nil {
			return err
		}
		// On a busy machine a command can give up during an election. Twice is the same as once.
		if err := s.await(ctx, func() (int, error) {
			_, err := s.Run(ctx, command...)
			return 1, err
		}); err != nil {
			return err
		}
	}
	if err := s.startFeeding(ctx); err != nil {
		return err
	}
	return s.awaitRecovery(ctx)
}

func (s *site) startCluster(ctx context.Context) error {
	for i := 1; i <= servers; i++ {
		if _, err := s.Server(fmt.Sprint("s", i), fmt.Sprint("--no-worker=", i < servers), "--rack", "r1"); err != nil {
			return err
		}
	}
	// From its next start on, the first server too knows where the others are.
	first := s.Processes()[0]
	first.Flags = append(first.Flags, "--join", s.Servers())
	for i := 1; i <= workers; i++ {
		if _, err := s.Worker(fmt.Sprint("w", i), "--rack", fmt.Sprint("r", 1+i%2)); err != nil {
			return err
		}
	}
	return s.awaitMembers(ctx)
}

// finish demands the rows of all input, and that stopping the pipelines brings no others.
func (s *site) finish(ctx context.Context) error {
	s.stopFeeding()
	s.feeders.Wait()
	// An ordered step may wait for the reading after the last.
	if err := s.awaitOutput(ctx, func(o output) int {
		fed, _, _ := o.counts()
		return fed - 1
	}); err != nil {
		return err
	}
	for _, j := range s.jobs {
		var status rig.Status
		if err := s.await(ctx, func() (_ int, err error) {
			if _, err = s.Run(ctx, "stop", j.alias); err == nil {
				status, err = s.Status(ctx, j.alias)
			}
			return 1, err
		}); err != nil {
			return err
		}
		if status.Records.Rejected > 0 {
			return fmt.Errorf("%s has rejected %d readings, all of which are good", j.name, status.Records.Rejected)
		}
	}
	return sleep.For(ctx, lastLook)
}

// saveEvidence adds what the cluster says of each job, and what each process is doing, to the directory.
func (s *site) saveEvidence(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var said []byte
	for _, j := range s.jobs {
		status, err := s.Run(ctx, "status", j.alias)
		if said = fmt.Appendln(said, status); err != nil {
			said = fmt.Appendln(said, err)
			break
		}
	}
	_ = os.WriteFile(filepath.Join(s.Dir, "status.txt"), said, 0o600) // The failure itself is the news.
	for _, process := range s.Processes() {
		process.Quit(ctx)
	}
}

func (s *site) close() {
	s.feeders.Wait()
	s.readers.Wait()
	s.Close()
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
