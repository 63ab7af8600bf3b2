package trial_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const rate, mailbox, fanOut, outage = 1000, 200, 3, 500 * time.Millisecond

// queue is a runner and its one copy: a fluid queue, partly in the mailboxes of two stages, on the clock of a synctest bubble.
type queue struct {
	capacity float64
	// interval is the one that it keeps, whatever it is configured with.
	interval time.Duration
	// fault, if set, is what Fail returns.
	fault error

	began, observed, cut, back time.Time
	read, saved                float64
	// lost is the age of the checkpoint at the failure.
	lost   time.Duration
	closed bool
}

func (q *queue) Start(context.Context, trial.Configuration, float64) (trial.Copy, error) {
	q.began, q.observed, q.cut = time.Now(), time.Now(), time.Now()
	return q, nil
}

func (q *queue) Observe(context.Context) (pipeline.Observation, error) {
	now := time.Now()
	o := pipeline.Observation{At: now, Interval: now.Sub(q.observed), Checkpoints: &pipeline.CheckpointObservation{}}
	if q.observed = now; !now.After(q.back) {
		return pipeline.Observation{}, nil
	}
	arrived := rate * now.Sub(q.began).Seconds()
	taken := min(arrived-q.read, q.capacity*o.Interval.Seconds())
	if q.read += taken; now.Sub(q.cut) >= q.interval {
		q.cut, q.saved, o.Checkpoints.Count = now, q.read, 1
	}
	o.Checkpoints.Age = now.Sub(q.cut)
	o.Latency.Add(time.Millisecond+time.Duration((arrived-q.read)/rate*1e9), int64(taken))
	queued := min(int64(arrived-q.read)/2, mailbox)
	o.Stages = []pipeline.StageObservation{{
		Source: &pipeline.SourceObservation{Backlog: int64(arrived-q.read) - 2*queued},
		Tasks:  []pipeline.TaskObservation{{Records: int64(math.Round(taken)), Queued: queued}},
	}, {
		Tasks: []pipeline.TaskObservation{{
			Records: int64(math.Round(fanOut * taken)), Queued: fanOut * queued, Busy: time.Duration(taken / q.capacity * 1e9),
			StateBytes: 100, SpilledBytes: 11,
		}},
	}}
	return o, nil
}

func (q *queue) Fail(context.Context) error {
	q.lost, q.back, q.read = time.Since(q.cut), time.Now().Add(outage), q.saved
	return q.fault
}

func (*queue) Footprint() (float64, int64) { return 1, 1 }

func (q *queue) Close() error {
	q.closed = true
	return nil
}

func try(ctx context.Context, q *queue, configured time.Duration) (trial.Outcome, error) {
	procedure := trial.Procedure{Goals: pipeline.Goals{Latency: time.Second, Recovery: 30 * time.Second}}
	return procedure.In(q)(ctx, trial.Configuration{Settings: pipeline.Settings{Checkpoint: configured}}, rate)
}

func near(got, want float64) bool { return math.Abs(got/want-1) < 0.06 }

func TestTheFiguresAreThoseOfAQueueThatFailsAtTheWorstMoment(t *testing.T) {
	for name, test := range map[string]struct {
		capacity             float64
		interval, configured time.Duration
		projected            bool
	}{
		"half loaded":                 {2000, time.Second, time.Second, false},
		"the engine's own interval":   {2000, 3 * time.Second, 0, false},
		"an interval that is cut":     {2000, time.Second, time.Minute, false},
		"an interval past the window": {8000, 10 * time.Second, 10 * time.Second, false},
		"caught up at once":           {1e6, time.Second, time.Second, false},
		"a long way back":             {1100, time.Second, time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := &queue{capacity: test.capacity, interval: test.interval}
				o, err := try(t.Context(), q, test.configured)
				recovery := outage.Seconds() + (test.interval+outage).Seconds()*rate/(test.capacity-rate)
				if err != nil || !o.Recovered || o.Projected != test.projected || !near(o.Recovery.Seconds(), recovery) ||
					!near(o.Throughput, test.capacity) || !near(o.Work[1], 1/test.capacity) || o.State != 111 || !q.closed {
					t.Errorf("got %+v, %v; want a recovery of %.2f s", o, err, recovery)
				}
				if q.lost < test.interval*9/10 || o.Latency > 5*time.Millisecond {
					t.Errorf("it failed %v after a checkpoint, and had a latency of %v", q.lost, o.Latency)
				}
			})
		})
	}
}

func TestACopyThatCannotCatchUpIsNotWaitedFor(t *testing.T) {
	for _, capacity := range []float64{300, 950, 1010} {
		synctest.Test(t, func(t *testing.T) {
			o, err := try(t.Context(), &queue{capacity: capacity, interval: time.Second}, time.Second)
			if err != nil || o.Recovered || o.Recovery != time.Minute || !near(o.Throughput, capacity) || o.Took > 12*time.Second {
				t.Errorf("at a capacity of %v: got %+v, %v", capacity, o, err)
			}
		})
	}
}

func TestACopyIsClosedHoweverItsTrialEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		yielding := &queue{capacity: 2000, interval: time.Second, fault: trial.ErrYielded}
		if _, err := try(t.Context(), yielding, 0); !errors.Is(err, trial.ErrYielded) || !yielding.closed {
			t.Errorf("got %v", err)
		}
		stuck := &queue{capacity: 2000, interval: math.MaxInt64}
		if _, err := try(t.Context(), stuck, time.Second); err == nil || !stuck.closed {
			t.Errorf("without checkpoints: got %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		interrupted := &queue{capacity: 2000, interval: time.Second}
		if _, err := try(ctx, interrupted, 0); !errors.Is(err, context.DeadlineExceeded) || !interrupted.closed {
			t.Errorf("got %v", err)
		}
	})
}

func TestACopySplitsHotKeysWhereTheFileAllows(t *testing.T) {
	specs, err := pipeline.Parse("counts.yaml", []byte(`
settings: {batch: 7}
steps:
  - read: {url: in.txt}
  - aggregate: {by: [line], compute: {n: count()}}
  - {aggregate: {by: [n], compute: {lines: count()}}, partitioning: hash}
  - write: {url: "-"}
`), func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	plan := trial.Configuration{Tasks: []int{2, 3, 4}, Settings: pipeline.Settings{Batch: 1, Slots: 2}}.Plan(specs[0])
	if plan.Stages[1].Partitioning != pipeline.TSA || plan.Stages[2].Partitioning != pipeline.Hash ||
		pipeline.CountTasks(plan.Stages) != 9 || plan.Settings != (pipeline.Settings{Batch: 7, Slots: 2}) {
		t.Errorf("got %+v", plan)
	}
}
