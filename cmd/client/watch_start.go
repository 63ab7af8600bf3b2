package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// A command that starts pipelines looks every startPoll, for startWatch at most, whether they have come up.
	startPoll, startWatch = 25 * time.Millisecond, 2 * time.Second
	// workerGrace is for a server that has just started, and is yet to be joined by its own worker.
	workerGrace = startWatch / 2
	// crowdWatch is startWatch for many pipelines.
	crowdWatch = 2 * time.Minute
	// crowdExamples is how many of a crowd's pipelines are named for being unwell.
	crowdExamples = 3
)

// watchStart returns the failures that show at once, such as a missing input, and warns of other reasons not to run.
func watchStart(s *session, client *api.Client, names ...string) (failures error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(s.Context.Context, startWatch)
	defer cancel()
	for _, name := range names {
		status, err := client.Status(ctx, name)
		for err == nil && status.State == raftstore.Pending && (status.Problem == "" || time.Since(began) < workerGrace) {
			time.Sleep(startPoll)
			status, err = client.Status(ctx, name)
		}
		if err != nil {
			break
		}
		failures = errors.Join(failures, s.reportStart(&status.Summary))
	}
	return failures
}

// watchCrowd is watchStart for those of the pipelines with some labels that were started, where they are too many to ask about.
func watchCrowd(s *session, client *api.Client, selector string, started func(name string) bool) (failures error) {
	var overview view.Overview
	screen.NewConsole(s.App.ErrWriter).While("starting them", func() { overview = awaitCrowd(s.Context.Context, client, selector) })
	unwell := 0
	for i := range overview.Pipelines {
		if p := &overview.Pipelines[i]; p.Health.Level == view.Sick && p.Problem != "" && started(p.Name) {
			if unwell++; unwell > crowdExamples {
				s.note(fmt.Sprintf("%d of all %d pipelines need attention: 'tsalps top' lists them first",
					overview.Totals.Levels[view.Sick], overview.Totals.Pipelines))
				break
			}
			failures = errors.Join(failures, s.reportStart(p))
		}
	}
	return failures
}

// awaitCrowd returns the last overview, once no pipeline is about to start.
func awaitCrowd(ctx context.Context, client *api.Client, selector string) view.Overview {
	const lookedAt = 200
	for began := time.Now(); ; {
		asked := time.Now()
		overview, err := client.Overview(ctx, view.Query{Selector: selector, Limit: lookedAt})
		waited := time.Since(began)
		lacksWorker := waited < workerGrace && len(overview.Pipelines) > 0 && overview.Pipelines[0].State == raftstore.Pending
		if err != nil || waited > crowdWatch || overview.Totals.Starting == 0 && !lacksWorker {
			return overview
		}
		// An overview of many jobs is work for the leader that is starting them.
		time.Sleep(min(max(10*time.Since(asked), startPoll), startWatch))
	}
}

// reportStart returns the failure of a pipeline that was to start, or warns if it does not run for another reason.
func (s *session) reportStart(p *view.Summary) error {
	switch {
	case p.State == raftstore.Failed:
		return failureOf(p)
	case p.Problem != "":
		s.warn("%s is %s: %s", p.Name, p.State, p.Problem)
	case p.State == raftstore.Stopped:
		s.warn("%s is stopped: 'tsalps start %[1]s' starts it", p.Name)
	}
	return nil
}
