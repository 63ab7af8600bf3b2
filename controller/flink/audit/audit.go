// Package audit watches the jobs of a Flink cluster for some seconds, and reports how they are
// sized and what stands in the way of managing them. The sizes are those of ALPS. It changes nothing.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

// Grace is how much longer than its period an audit may take. It is Flink's default time between two refreshes of its metrics.
const Grace = 10 * time.Second

// Report is an audit of a cluster.
type Report struct {
	URL     string    `json:"url"`
	Version string    `json:"version"`
	At      time.Time `json:"at"`
	// TotalSlots is what the cluster has. Slots is what its jobs take, and TaskManagers how many run and how many would hold those.
	TotalSlots   int    `json:"total_slots"`
	Slots        Sizing `json:"slots"`
	TaskManagers Sizing `json:"task_managers"`
	// Jobs leaves out those that have ended, and has those that need attention first.
	Jobs []Job `json:"jobs"`
}

// Sizing is how many of something there are, and how many there should be. Saved is negative where more are needed.
type Sizing struct {
	Now     int `json:"now"`
	Advised int `json:"advised"`
	Saved   int `json:"saved"`
}

func sizing(now, advised int) Sizing { return Sizing{now, advised, now - advised} }

// Terms are those of an audit.
type Terms struct {
	// Job is the name or the id of those to audit. If it is empty, all are.
	Job string
	// Period is how long they are watched, all together, and Recovery the goal that they are held to.
	Period, Recovery time.Duration
}

// Run audits the jobs of a cluster.
func Run(ctx context.Context, client *rest.Client, terms Terms) (Report, error) {
	limited, cancel := context.WithTimeout(ctx, terms.Period+Grace)
	defer cancel()
	overview, err := client.Overview(limited)
	if err != nil {
		return Report{}, err
	}
	machines, err := client.TaskManagers(limited)
	if err != nil {
		return Report{}, err
	}
	listed, err := chooseJobs(limited, client, terms.Job)
	if err != nil {
		return Report{}, err
	}
	report := Report{
		URL: client.URL(), Version: overview.Version, At: time.Now(), TotalSlots: overview.Slots, Jobs: make([]Job, len(listed)),
	}
	var watchers sync.WaitGroup
	for i, job := range listed {
		watchers.Go(func() { report.Jobs[i] = watch(limited, client, job, terms.Period).judge(terms.Recovery) })
	}
	watchers.Wait()
	slices.SortStableFunc(report.Jobs, func(a, b Job) int {
		return cmp.Or(a.Verdict.rank()-b.Verdict.rank(), b.Slots.Saved-a.Slots.Saved, cmp.Compare(a.Name, b.Name))
	})
	report.count(overview.Slots-overview.FreeSlots, machines)
	return report, ctx.Err()
}

func chooseJobs(ctx context.Context, client *rest.Client, wanted string) ([]rest.JobSummary, error) {
	jobs, err := client.Jobs(ctx)
	jobs = slices.DeleteFunc(jobs, func(job rest.JobSummary) bool {
		return job.State.Ended() || job.IsTrial() || wanted != "" && wanted != job.Name && wanted != job.ID
	})
	if err == nil && wanted != "" && len(jobs) == 0 {
		err = fmt.Errorf("no job that runs at %s has the name or the id %q; audit them all to see their names", client.URL(), wanted)
	}
	return jobs, err
}

// count adds up the jobs' slots, given how many are in use, and turns slots into TaskManagers.
func (r *Report) count(used int, machines []rest.TaskManager) {
	advised := used
	for i, job := range r.Jobs {
		advised -= job.Slots.Saved
		r.Jobs[i].TaskManagers = sizing(holding(job.Slots.Now, machines), holding(job.Slots.Advised, machines))
	}
	r.Slots = sizing(used, max(advised, 0))
	r.TaskManagers = sizing(len(machines), holding(r.Slots.Advised, machines))
}

// holding returns the fewest TaskManagers that have so many slots. Any that have to be added are like the largest.
func holding(slots int, machines []rest.TaskManager) (count int) {
	largestFirst := slices.SortedFunc(slices.Values(machines), func(a, b rest.TaskManager) int { return b.Slots - a.Slots })
	for ; slots > 0 && count < len(machines); count++ {
		slots -= largestFirst[count].Slots
	}
	if slots <= 0 {
		return count
	}
	each := 1 // This is Flink's default.
	if len(machines) > 0 {
		each = max(largestFirst[0].Slots, each)
	}
	return count + (slots+each-1)/each
}
