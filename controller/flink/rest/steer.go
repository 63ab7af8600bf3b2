package rest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// Requirements holds, by the id of each vertex, what the adaptive scheduler has been asked for.
type Requirements map[string]Bounds

// Bounds is a range of parallelism. Flink runs as many subtasks as it has slots for, up to Upper.
type Bounds struct {
	Lower int `json:"lowerBound"`
	Upper int `json:"upperBound"`
}

type requirement struct {
	Parallelism Bounds `json:"parallelism"`
}

// Requirements returns the job's present requirements.
func (c *Client) Requirements(ctx context.Context, job string) (Requirements, error) {
	var answer map[string]requirement
	err := c.get(ctx, jobPath(job)+"/resource-requirements", &answer)
	requirements := Requirements{}
	for vertex, required := range answer {
		requirements[vertex] = required.Parallelism
	}
	return requirements, err
}

// Require replaces the requirements, which must name every vertex. Success says only that Flink has noted them.
func (c *Client) Require(ctx context.Context, job string, requirements Requirements) error {
	body := map[string]requirement{}
	for vertex, bounds := range requirements {
		body[vertex] = requirement{bounds}
	}
	return c.call(ctx, http.MethodPut, jobPath(job)+"/resource-requirements", body, nil)
}

// Cancel ends a job with no savepoint, and does not wait for that.
func (c *Client) Cancel(ctx context.Context, job string) error {
	return c.call(ctx, http.MethodPatch, jobPath(job)+"?mode=cancel", struct{}{}, nil)
}

// accepted is the answer to a request that Flink carries out in the background.
type accepted struct {
	Request string `json:"request-id"`
}

// Stop asks for a job to end with a savepoint, and returns what Savepoint knows the request by.
// An empty directory stands for the cluster's own.
func (c *Client) Stop(ctx context.Context, job, directory string) (request string, err error) {
	body := struct {
		Directory string `json:"targetDirectory,omitempty"`
		Drain     bool   `json:"drain"`
	}{Directory: directory}
	var answer accepted
	err = c.call(ctx, http.MethodPost, jobPath(job)+"/stop", body, &answer)
	return answer.Request, err
}

// Savepoint returns the path of the one that Stop asked for, or nothing while it is being taken.
func (c *Client) Savepoint(ctx context.Context, job, request string) (path string, err error) {
	var answer struct {
		Status    struct{ ID string }
		Operation struct {
			Location string
			Failure  struct {
				Trace string `json:"stack-trace"`
			} `json:"failure-cause"`
		}
	}
	err = c.get(ctx, jobPath(job)+"/savepoints/"+url.PathEscape(request), &answer)
	if answer.Status.ID == "COMPLETED" && answer.Operation.Location == "" {
		err = fmt.Errorf("its savepoint failed: %s", traceGist(answer.Operation.Failure.Trace))
	}
	return answer.Operation.Location, err
}
