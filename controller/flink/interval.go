package flink

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

// pacer keeps a checkpoint interval that is shorter than a job's own, which Flink cannot change, by asking for
// checkpoints in between. If the controller goes, the job is left with its own.
type pacer struct {
	// wanted is 0 for the job's own interval, and pause is the least that the job allows between two checkpoints.
	wanted, pause time.Duration
	// held is for a freeze, under which a job that is not ours is left alone.
	held bool
	// request is the last, until its checkpoint has ended. Flink would queue any number of them.
	request string
	askedAt time.Time
}

// pace asks for a checkpoint if one is due. If that fails, so will the next observation, which then says why.
func (j *Job) pace(ctx context.Context) {
	p, w := &j.pacer, j.monitor
	if j.spec.Advise || p.held {
		w.kept = w.longest
		return
	}
	w.kept = min(max(j.wantedInterval(), p.pause+w.checkpoints.Latest.Took), w.longest)
	if w.kept == w.longest || !j.seen.AllRun() || min(w.age(), time.Since(p.askedAt)) < w.kept {
		return
	}
	if p.request != "" {
		if pending, err := j.client.CheckpointPending(ctx, j.seen.ID, p.request); pending {
			return
		} else if err != nil && !rest.IsNotFound(err) {
			p.askedAt = time.Now()
			return
		}
	}
	p.request, _ = j.client.TriggerCheckpoint(ctx, j.seen.ID)
	p.askedAt = time.Now()
}

// wantedInterval is the plan's. No plan has one until checkpoints have shown their cost, and the job's own may be hours apart.
func (j *Job) wantedInterval() time.Duration {
	const samples, samplesAGoal, lengthsApart = 3, 4, 4
	switch w := j.monitor; {
	case j.pacer.wanted > 0:
		return j.pacer.wanted
	case w.sampled < samples && w.reading: // Those of an idle job would show nothing, however many they were.
		return max(j.spec.Goals.Recovery/samplesAGoal, lengthsApart*w.checkpoints.Latest.Took)
	default:
		return w.longest
	}
}
