package rest

import (
	"context"
	"time"
)

// Deployment is how the present subtasks of a job came to run. Its times are on the JobManager's clock.
type Deployment struct {
	// Deployed is when the last had its code and began to load its state, and Running when the last had loaded it.
	Deployed, Running time.Time
	// Deploying is the longest that one took until it began to load.
	Deploying time.Duration
	// Slots counts those that the job holds, by the id of the TaskManager.
	Slots map[string]int
}

// Deployment is for a job whose subtasks all run.
func (c *Client) Deployment(ctx context.Context, job Job) (Deployment, error) {
	var deployed, running, deploying int64
	sizes := map[string][]int{}
	for i, vertex := range job.Vertices {
		var answer struct{ Subtasks []subtaskAnswer }
		if err := c.get(ctx, vertexPath(job.ID, vertex), &answer); err != nil {
			return Deployment{}, err
		}
		for _, subtask := range answer.Subtasks {
			loading := subtask.Started + subtask.Durations["DEPLOYING"]
			deployed, running = max(deployed, loading), max(running, loading+subtask.Durations["INITIALIZING"])
			if deploying = max(deploying, subtask.Durations["DEPLOYING"]); sizes[subtask.TaskManager] == nil {
				sizes[subtask.TaskManager] = make([]int, len(job.Vertices))
			}
			sizes[subtask.TaskManager][i]++
		}
	}
	deployment := Deployment{time.UnixMilli(deployed), time.UnixMilli(running), millis(deploying), map[string]int{}}
	for manager, there := range sizes {
		deployment.Slots[manager] = job.Slots(there)
	}
	return deployment, nil
}
