package recovery

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/experiments/testbed"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// A pipeline that waits takes recordCost for each record, in at most waitingTasks. So its capacity is the same anywhere.
	recordCost   = 100 * time.Microsecond
	waitingTasks = 4
	fullCapacity = waitingTasks * int(time.Second/recordCost)

	// One key in shownEvery is written, so that the probe takes little of the processor.
	shownEvery = 16

	// The verbs are the name, the goal, any settings, the work, shownEvery and the address.
	pipelineFile = `name: %[1]s
goals: {recovery: %[2]v}
placement: spread
%[3]s
steps:
  - read: {url: %[1]s.jsonl, follow: true, fields: {key: int, sent: int}}
%[4]s
  - name: counts
    aggregate: {by: [key], compute: {count: count(), sent: max(sent)}, emit: 20ms}
    parallelism: {min: 2, max: 4}
  - filter: key %% %[5]d == 0
  - write: {url: "tcp://%[6]s"}
`
	// computingWork takes some microseconds of a core.
	computingWork = `    parallelism: {max: 2}
  - filter: 'string(sent) not matches "(.?){24}x"'`
)

// workload is a count by key. Its records take emulated time, or real time of a core if it computes.
type workload struct {
	keys     int
	computes bool
	// interval is 0 for the controller to choose.
	interval time.Duration
}

func (w workload) work() string {
	if w.computes {
		return computingWork
	}
	return fmt.Sprintf("    cost: %dus\n    parallelism: {max: %d}", recordCost.Microseconds(), waitingTasks)
}

func (w workload) file(name, work, address string) string {
	settings := ""
	if w.interval > 0 {
		settings = fmt.Sprintf("settings: {checkpoint: %dms}", w.interval.Milliseconds())
	}
	return fmt.Sprintf(pipelineFile, name, goal, settings, work, shownEvery, address)
}

// subject is a workload that runs on the cluster.
type subject struct {
	*testbed.Probe
	cluster testbed.Cluster
	name    string
}

// launch gives each key its state at full speed, and then edits the work in. The probe lasts as long as ctx.
func launch(ctx context.Context, cluster testbed.Cluster, name string, w workload) (*subject, error) {
	probe, err := testbed.StartProbe(ctx, filepath.Join(cluster.Dir, name+".jsonl"), w.keys)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience)
	defer cancel()
	if err := cluster.Apply(ctx, name, w.file(name, "", probe.Address)); err != nil {
		return nil, err
	}
	if err := probe.AwaitRows(ctx, (w.keys+shownEvery-1)/shownEvery); err != nil {
		return nil, err
	}
	return &subject{probe, cluster, name}, cluster.Apply(ctx, name, w.file(name, w.work(), probe.Address))
}

// with runs a workload under a load, in records a second by the time since its start, for as long as use takes.
func (e *Experiment) with(
	ctx context.Context, name string, w workload, rate func(time.Duration) float64, use func(context.Context, *subject) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s, err := launch(ctx, e.cluster, name, w)
	if err == nil {
		go func() { cancel(s.Feed(ctx, rate)) }()
		err = use(ctx, s)
	}
	if err == nil {
		_, err = e.cluster.Run(ctx, "delete", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func steady(rate int) func(time.Duration) float64 {
	return func(time.Duration) float64 { return float64(rate) }
}

// status is what the experiment needs of that command's answer.
type status struct {
	State, Lead string
	Settled     bool
	Stages      []rig.Stage
	Recovery    *promise
}

// promise is in seconds.
type promise struct {
	Expected    float64 `json:"expected_seconds"`
	Start       float64 `json:"start_seconds"`
	Restore     float64 `json:"restore_seconds"`
	Interval    float64 `json:"checkpoint_interval_seconds"`
	Checkpoints work    `json:"checkpoints"`
}

// work is what checkpoints have taken.
type work struct {
	Count   float64 `json:"count"`
	Bytes   float64 `json:"written_bytes"`
	Seconds float64 `json:"work_seconds"`
}

// status returns the first that has a promise, and finds no state on the move.
func (s *subject) status(ctx context.Context) (answer status, err error) {
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience)
	defer cancel()
	err = rig.Await(ctx, func() error {
		text, err := s.cluster.Run(ctx, "status", s.name, "-o", "json")
		if answer = (status{}); err == nil {
			err = json.Unmarshal([]byte(text), &answer)
		}
		if err == nil && (answer.State != "running" || !answer.Settled || answer.Recovery == nil) {
			err = fmt.Errorf("pipeline %s is %s, and says nothing of its recovery or has not settled", s.name, answer.State)
		}
		return err
	})
	return answer, err
}

// workOver returns what checkpoints take from now on, in so much time.
func (s *subject) workOver(ctx context.Context, length time.Duration) (work, error) {
	before, err := s.status(ctx)
	if err == nil {
		err = sleep.For(ctx, length)
	}
	if err != nil {
		return work{}, err
	}
	after, err := s.status(ctx)
	if err != nil {
		return work{}, err
	}
	from, to := before.Recovery.Checkpoints, after.Recovery.Checkpoints
	return work{to.Count - from.Count, to.Bytes - from.Bytes, to.Seconds - from.Seconds}, nil
}
