package rest

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// State is that of a job or a subtask, as Flink spells it. There are more than those named here.
type State string

// The states that are told apart.
const (
	// Created is that of a job that waits for slots.
	Created  State = "CREATED"
	Running  State = "RUNNING"
	Finished State = "FINISHED"
	Failed   State = "FAILED"
	Canceled State = "CANCELED"
)

// Ended reports whether the job will never run again under its id.
func (s State) Ended() bool { return s == Finished || s == Failed || s == Canceled }

// Time is a moment on the JobManager's clock. It is zero for what has not happened.
type Time struct{ time.Time }

// UnmarshalJSON reads milliseconds since the epoch.
func (t *Time) UnmarshalJSON(text []byte) error {
	if millis, _ := strconv.ParseInt(string(text), 10, 64); millis > 0 {
		t.Time = time.UnixMilli(millis)
	}
	return nil
}

// JobSummary is a job as the list shows it.
type JobSummary struct {
	ID      string `json:"jid"`
	Name    string `json:"name"`
	State   State  `json:"state"`
	Started Time   `json:"start-time"`
}

// TrialPrefix starts the name of each job that is a harmless copy of a pipeline.
const TrialPrefix = "TS-ALPS trial of "

// IsTrial reports whether the job is a harmless copy.
func (j JobSummary) IsTrial() bool { return strings.HasPrefix(j.Name, TrialPrefix) }

// Jobs lists the jobs, the newest first. Ended jobs stay for a while, so a name may repeat.
func (c *Client) Jobs(ctx context.Context) ([]JobSummary, error) {
	var answer struct{ Jobs []JobSummary }
	if err := c.get(ctx, "/jobs/overview", &answer); err != nil {
		return nil, err
	}
	if answer.Jobs == nil {
		return nil, fmt.Errorf("%s gave no list of jobs; check that the URL is that of Flink's dashboard", c.URL())
	}
	slices.SortStableFunc(answer.Jobs, func(a, b JobSummary) int { return b.Started.Compare(a.Started.Time) })
	return answer.Jobs, nil
}

// Job is a job with its graph. Flink caches it for 3 s by default.
type Job struct {
	JobSummary
	Batch bool
	// Now is when Flink made the answer.
	Now time.Time
	// Vertices has each after all that feed it. It may be empty while the job waits for slots.
	Vertices []Vertex
}

// Vertex is a chain of operators, which runs as parallel subtasks.
type Vertex struct {
	ID string `json:"id"`
	// Name is plain text, unlike the description in Flink's plan. It need not be unique.
	Name           string `json:"name"`
	Parallelism    int    `json:"parallelism"`
	MaxParallelism int    `json:"maxParallelism"`
	// SlotSharingGroup is the same for vertices whose subtasks may share a slot.
	SlotSharingGroup string `json:"slotSharingGroupId"`
	// State is Running once all subtasks are, and Started is when the first of them was deployed.
	State   State `json:"status"`
	Started Time  `json:"start-time"`
	// Inputs is empty for a source.
	Inputs []Input `json:"-"`
}

// Input is an edge into a vertex.
type Input struct {
	// From is a position in Job.Vertices.
	From int
	// ShipStrategy is HASH, FORWARD, REBALANCE, RESCALE, BROADCAST, GLOBAL or another of Flink's partitioners.
	ShipStrategy string
}

// Keyed reports whether keys decide which subtask gets a record.
func (v Vertex) Keyed() bool {
	return slices.ContainsFunc(v.Inputs, func(input Input) bool { return input.ShipStrategy == "HASH" })
}

// Slots returns how many the job takes with these sizes of its vertices: in each slot sharing group, the widest counts.
func (j Job) Slots(sizes []int) (slots int) {
	widest := map[string]int{}
	for i, vertex := range j.Vertices {
		widest[vertex.SlotSharingGroup] = max(widest[vertex.SlotSharingGroup], sizes[i])
	}
	for _, width := range widest {
		slots += width
	}
	return slots
}

// AllRun reports whether the job runs, and has no subtask that is yet to.
func (j Job) AllRun() bool {
	starting := func(v Vertex) bool { return v.State != Running && v.State != Finished }
	return j.State == Running && !slices.ContainsFunc(j.Vertices, starting)
}

// Deployed returns when the job's tasks last started, on the JobManager's clock.
func (j Job) Deployed() (at time.Time) {
	for _, vertex := range j.Vertices {
		if vertex.Started.After(at) {
			at = vertex.Started.Time
		}
	}
	return at
}

// Sizes returns the parallelism of each vertex.
func (j Job) Sizes() []int {
	sizes := make([]int, len(j.Vertices))
	for i, vertex := range j.Vertices {
		sizes[i] = vertex.Parallelism
	}
	return sizes
}

// planNode is what the plan adds to a vertex.
type planNode struct {
	ID     string
	Inputs []struct {
		ID           string
		ShipStrategy string `json:"ship_strategy"`
	}
}

// Job returns the job with this id.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	var answer struct {
		JobSummary
		Now      Time
		Vertices []Vertex
		Plan     struct {
			Type  string
			Nodes []planNode
		}
	}
	if err := c.get(ctx, jobPath(id), &answer); err != nil {
		return Job{}, err
	}
	job := Job{JobSummary: answer.JobSummary, Batch: answer.Plan.Type == "BATCH", Now: answer.Now.Time}
	job.Vertices = inFlowOrder(answer.Vertices, answer.Plan.Nodes)
	if job.State == "" || job.State == Running && len(job.Vertices) < len(answer.Vertices) {
		return Job{}, fmt.Errorf("%s gave only a part of the graph of job %s; try again", c.URL(), id)
	}
	return job, nil
}

// inFlowOrder gives the vertices their inputs, and otherwise keeps Flink's order. It returns nil unless the plan fits them.
func inFlowOrder(vertices []Vertex, plan []planNode) (ordered []Vertex) {
	nodes, position := map[string]planNode{}, map[string]int{}
	for _, node := range plan {
		nodes[node.ID] = node
	}
	for len(vertices) > 0 {
		var waiting []Vertex
		for _, vertex := range vertices {
			node, planned := nodes[vertex.ID]
			var inputs []Input
			for _, input := range node.Inputs {
				if from, placed := position[input.ID]; placed {
					inputs = append(inputs, Input{from, input.ShipStrategy})
				}
			}
			if !planned || len(inputs) < len(node.Inputs) {
				waiting = append(waiting, vertex)
				continue
			}
			vertex.Inputs, position[vertex.ID] = inputs, len(ordered)
			ordered = append(ordered, vertex)
		}
		if len(waiting) == len(vertices) {
			return nil
		}
		vertices = waiting
	}
	return ordered
}

// Failure is an exception that stopped a job's tasks.
type Failure struct {
	At time.Time
	// Cause is one line.
	Cause string
}

// Failures returns the job's latest failures, the newest first.
func (c *Client) Failures(ctx context.Context, job string) ([]Failure, error) {
	var answer struct {
		ExceptionHistory struct {
			Entries []struct {
				Stacktrace string
				Timestamp  Time
			}
		}
	}
	err := c.get(ctx, jobPath(job)+"/exceptions", &answer)
	var failures []Failure
	for _, entry := range answer.ExceptionHistory.Entries {
		failures = append(failures, Failure{entry.Timestamp.Time, traceGist(entry.Stacktrace)})
	}
	if err == nil && failures == nil {
		return c.failureAtStart(ctx, job), nil
	}
	return failures, err
}

// failureAtStart returns what the adaptive scheduler leaves out of a job's history, such as a savepoint that does not fit.
func (c *Client) failureAtStart(ctx context.Context, job string) []Failure {
	var answer struct {
		Result struct {
			Failure struct {
				Trace string `json:"stack-trace"`
			} `json:"failure-cause"`
		} `json:"job-execution-result"`
	}
	if c.get(ctx, jobPath(job)+"/execution-result", &answer) != nil || answer.Result.Failure.Trace == "" {
		return nil
	}
	return []Failure{{Cause: traceGist(answer.Result.Failure.Trace)}}
}

func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }
