// Package flink has Apache Flink run a pipeline, under the same policy and forecasts as any other engine.
//
// A [Job] is the engine: it measures a running job, and rescales it through the adaptive scheduler. A [Reconciler]
// is the life cycle around it, for tsalps run and for a cluster's leader alike: it finds or submits the job, follows
// it through new ids, and stops it. All that a Reconciler must not forget is in the Raft log.
package flink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

// errEnded is for a job that was named by its id, and will never run again.
var errEnded = errors.New("the job has ended")

// find returns the id of the job that a user names. Of several with that name it keeps to the one that it has followed.
func find(ctx context.Context, client *rest.Client, named, followed string) (string, error) {
	jobs, err := client.Jobs(ctx)
	if err != nil {
		return "", err
	}
	var matches []rest.JobSummary
	var ids, others []string
	for _, job := range jobs {
		switch byID := strings.EqualFold(job.ID, named); {
		case byID && job.State.Ended():
			return "", fmt.Errorf("%w: it is %s", errEnded, spell(job.State))
		case job.State.Ended():
		case byID, job.Name == named:
			matches, ids = append(matches, job), append(ids, job.ID)
		default:
			others = append(others, strconv.Quote(job.Name))
		}
	}
	if i := slices.Index(ids, followed); i >= 0 {
		matches = matches[i : i+1]
	}
	const shown = 10
	switch {
	case len(matches) == 1 && matches[0].State != rest.Running: // Flink refuses most questions about a job that it is setting up.
		return "", notRunning(ctx, client, matches[0])
	case len(matches) == 1:
		return matches[0].ID, nil
	case len(matches) > 1:
		return "", fmt.Errorf("%d jobs are named %q; give one of their ids as the job: %s", len(ids), named, strings.Join(ids, ", "))
	case len(others) == 0:
		return "", fmt.Errorf("%s runs no job %q, and no other; submit it, or check the URL", client.URL(), named)
	default:
		return "", fmt.Errorf("%s runs no job %q; submit it, or name one of %s",
			client.URL(), named, strings.Join(others[:min(len(others), shown)], ", "))
	}
}

func spell(state rest.State) string { return strings.ToLower(string(state)) }

// notRunningError is for a job that Flink has, but does not run.
type notRunningError struct {
	job rest.JobSummary
	// failure is its last, if it has had one.
	failure string
}

func notRunning(ctx context.Context, client *rest.Client, job rest.JobSummary) error {
	if failures, err := client.Failures(ctx, job.ID); err == nil && len(failures) > 0 {
		return &notRunningError{job, failures[0].Cause}
	}
	return &notRunningError{job: job}
}

func (e *notRunningError) Error() string {
	switch state := e.job.State; {
	case e.failure != "":
		return fmt.Sprintf("job %s is %s; its last failure was: %s", e.job.ID, spell(state), e.failure)
	case state == rest.Created:
		return fmt.Sprintf("job %s waits for slots; if that lasts, start a TaskManager", e.job.ID)
	default:
		return fmt.Sprintf("job %s is %s", e.job.ID, spell(state))
	}
}
