package trials

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// roomRest is the time between two looks at the cluster's slots.
	roomRest = 2 * time.Second
	// startPatience is how long a copy may wait for room, or be without running tasks.
	startPatience = 3 * time.Minute
	// abandonedAfter is an age that a copy hardly reaches while someone manages it.
	abandonedAfter = 30 * time.Minute
)

// Room returns how many slots are free, and wanted by no real job. It is negative while those lack some.
func (v *Runner) Room(ctx context.Context) (int, error) { return roomIn(ctx, v.client) }

// roomIn also cancels the copies that a killed process has left waiting for slots, as those cannot end themselves.
func roomIn(ctx context.Context, client *rest.Client) (int, error) {
	overview, err := client.Overview(ctx)
	if err != nil {
		return 0, err
	}
	jobs, err := client.Jobs(ctx)
	room := overview.FreeSlots
	for _, listed := range jobs {
		switch {
		case listed.State.Ended():
		case !listed.IsTrial():
			room -= lacking(ctx, client, listed)
		case listed.State == rest.Created && time.Since(listed.Started.Time) > abandonedAfter:
			_ = client.Cancel(ctx, listed.ID) // The next look tries again.
		}
	}
	return room, err
}

// lacking returns how many more slots a real job wants.
func lacking(ctx context.Context, client *rest.Client, listed rest.JobSummary) int {
	job, err := client.Job(ctx, listed.ID)
	if err != nil {
		return 1 // Flink tells little of a job that it is setting up.
	}
	wanted := job.Sizes()
	requirements, _ := client.Requirements(ctx, job.ID) // Only the adaptive scheduler has any.
	for i, vertex := range job.Vertices {
		wanted[i] = max(wanted[i], requirements[vertex.ID].Upper)
	}
	if job.State != rest.Running {
		return max(job.Slots(wanted), 1)
	}
	return job.Slots(wanted) - job.Slots(job.Sizes())
}

func (v *Runner) awaitRoom(ctx context.Context, slots int) error {
	v.awaited.Store(int64(slots))
	defer v.awaited.Store(0)
	for began := time.Now(); time.Since(began) < startPatience; {
		if room, err := v.Room(ctx); err != nil || room >= slots {
			return err
		}
		if err := sleep.For(ctx, roomRest); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: Flink cannot spare %d slots; add a TaskManager, or try fewer tasks", trial.ErrYielded, slots)
}

// slotBytes returns the memory that is set aside for a slot, on average.
func (v *Runner) slotBytes(ctx context.Context) (int64, error) {
	managers, err := v.client.TaskManagers(ctx)
	var bytes, slots int64
	for _, manager := range managers {
		bytes, slots = bytes+manager.Memory.Bytes, slots+int64(manager.Slots)
	}
	return bytes / max(slots, 1), err
}
