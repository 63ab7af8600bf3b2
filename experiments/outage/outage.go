// Package outage measures, on a cluster of real processes, how long records wait
// in a rescale and after a failure. docs/benchmarks.md gives the method and the current figures.
package outage

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/experiments/testbed"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	name = "outage"
	// calm is how long a measurement goes on after the event.
	calm = 2 * time.Second

	pipelineFile = `name: ` + name + `
settings: {checkpoint: 1s}
steps:
  - read: {url: input.jsonl, follow: true, fields: {key: int, sent: int}}
  - name: counts
    aggregate: {by: [key], compute: {count: count(), sent: max(sent)}, emit: 5ms}
    parallelism: {min: 2, max: 8}
  - write: {url: "tcp://%s"}
`
)

// Config says what to measure.
type Config struct {
	// Program is the tsalps binary.
	Program string
	// Keys is the size of the state, and Rate the records a second.
	Keys, Rate int
	// Trials is how often each failure is tried.
	Trials int
}

type bench struct {
	testbed.Cluster
	probe *testbed.Probe
	out   io.Writer
}

// Run starts three servers and three workers, and prints a line for each event.
func Run(ctx context.Context, config Config, out io.Writer) error {
	cluster, err := testbed.Open(ctx, config.Program)
	if err != nil {
		return err
	}
	defer cluster.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b := &bench{Cluster: cluster, out: out}
	if b.probe, err = testbed.StartProbe(ctx, filepath.Join(b.Dir, "input.jsonl"), config.Keys); err != nil {
		return err
	}
	if err := b.start(ctx, config.Keys); err != nil {
		return err
	}
	go func() { cancel(b.probe.Feed(ctx, func(time.Duration) float64 { return float64(config.Rate) })) }()

	fmt.Fprintf(out, "%-34s %14s %14s %10s\n", fmt.Sprint(config.Keys, " KEYS"), "LONGEST DELAY", "LONGEST GAP", "TOOK")
	wait := func(ctx context.Context) error { return sleep.For(ctx, 5*time.Second) }
	if err := b.measure(ctx, "nothing", wait); err != nil {
		return err
	}
	for _, tasks := range []int{4, 2, 4, 2, 4, 2, 8, 3} {
		rescale := b.command("rescale", name, "counts", strconv.Itoa(tasks))
		if err := b.measure(ctx, fmt.Sprint("rescale to ", tasks), rescale); err != nil {
			return err
		}
	}
	for range config.Trials {
		if err := b.failures(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) start(ctx context.Context, keys int) error {
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience)
	defer cancel()
	if err := b.Apply(ctx, name, fmt.Sprintf(pipelineFile, b.probe.Address)); err != nil {
		return err
	}
	if err := b.probe.AwaitRows(ctx, keys); err != nil {
		return err
	}
	if err := b.command("rescale", name, "counts", "2")(ctx); err != nil {
		return err
	}
	return sleep.For(ctx, calm)
}

func (b *bench) command(args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := b.Run(ctx, args...)
		return err
	}
}

// measure causes an event once the pipeline has caught up, and watches until it has again.
func (b *bench) measure(ctx context.Context, event string, cause func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience)
	defer cancel()
	if err := b.probe.AwaitCaughtUp(ctx); err != nil {
		return err
	}
	b.probe.Collect()
	began := time.Now()
	if err := cause(ctx); err != nil {
		return fmt.Errorf("%s: %w", event, err)
	}
	took := time.Since(began)
	if err := sleep.For(ctx, calm); err != nil {
		return err
	}
	if err := b.probe.AwaitCaughtUp(ctx); err != nil {
		return fmt.Errorf("%s: %w", event, err)
	}
	delay, gap := b.probe.Collect()
	_, err := fmt.Fprintf(b.out, "%-34s %11d ms %11d ms %7d ms\n",
		event, delay.Milliseconds(), gap.Milliseconds(), took.Milliseconds())
	return err
}

// failures fails one process after another, and brings each back.
func (b *bench) failures(ctx context.Context) error {
	status, err := b.Status(ctx, name)
	if err != nil {
		return err
	}
	fmt.Fprintf(b.out, "%-49s %11.0f ms\n", "what status expects of a kill", 1000*status.ExpectedOutage)
	kill, freeze := (*rig.Process).Kill, (*rig.Process).Freeze
	for _, failure := range []struct {
		event  string
		victim func(context.Context) (string, error)
		fail   func(*rig.Process)
	}{
		{"kill -9 of a worker", b.follower, kill},
		{"kill -9 of the lead worker", b.lead, kill},
		{"a worker falls silent", b.follower, freeze},
		{"kill -9 of the leader, then list", b.leader, kill},
	} {
		victim, err := failure.victim(ctx)
		if err != nil {
			return err
		}
		process := b.Process(victim)
		if err := b.measure(ctx, failure.event, func(ctx context.Context) error {
			failure.fail(process)
			return b.command("list")(ctx)
		}); err != nil {
			return err
		}
		if err := b.Revive(ctx, process); err != nil {
			return err
		}
		// The return of a worker moves tasks, which should not be taken for the next failure.
		if err := sleep.For(ctx, calm); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) leader(ctx context.Context) (string, error) {
	members, err := b.Members(ctx)
	return members.Leader, err
}

func (b *bench) lead(ctx context.Context) (string, error) {
	status, err := b.Status(ctx, name)
	if err != nil {
		return "", err
	}
	return status.Stages[0].Tasks[0].Worker, nil
}

// follower returns a worker that holds state and does not lead.
func (b *bench) follower(ctx context.Context) (string, error) {
	status, err := b.Status(ctx, name)
	if err != nil {
		return "", err
	}
	lead, keyed := status.Stages[0].Tasks[0].Worker, status.Stages[1].Tasks
	other := slices.IndexFunc(keyed, func(task struct{ ID, Worker string }) bool { return task.Worker != lead })
	if other < 0 {
		return "", fmt.Errorf("all the state is on %s", lead)
	}
	return keyed[other].Worker, nil
}
