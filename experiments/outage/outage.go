// Package outage measures, on a cluster of real processes, how long records wait
// in a rescale and after a failure. docs/benchmarks.md gives the method and the current figures.
package outage

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/experiments/rig"
)

const (
	name = "outage"
	// calm is how long a measurement goes on after the event, and patience bounds the whole of it.
	calm, patience = 2 * time.Second, 5 * time.Minute

	pipelineFile = `name: ` + name + `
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
	*rig.Rig
	probe *probe
	out   io.Writer
}

// Run starts three servers and three workers, and prints a line for each event.
func Run(ctx context.Context, config Config, out io.Writer) error {
	dir, err := os.MkdirTemp("", "tsalps-outage-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is in the system's temporary directory.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b := &bench{Rig: &rig.Rig{Program: config.Program, Dir: dir}, out: out}
	defer b.Close()
	if b.probe, err = startProbe(ctx, filepath.Join(dir, "input.jsonl"), config.Keys); err != nil {
		return err
	}
	if err := b.start(ctx, config.Keys); err != nil {
		return err
	}
	go func() { cancel(b.probe.feed(ctx, config.Keys, config.Rate)) }()

	fmt.Fprintf(out, "%-34s %14s %14s %10s\n", fmt.Sprint(config.Keys, " KEYS"), "LONGEST DELAY", "LONGEST GAP", "TOOK")
	wait := func(ctx context.Context) error { return connector.Sleep(ctx, 5*time.Second) }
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
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i := 1; i <= 3; i++ {
		if _, err := b.Server(fmt.Sprint("s", i), "--no-worker"); err != nil {
			return err
		}
		if _, err := b.Worker(fmt.Sprint("w", i), "--rack", fmt.Sprint("r", i)); err != nil {
			return err
		}
	}
	if err := b.awaitAll(ctx); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.Dir, "outage.yaml"), fmt.Appendf(nil, pipelineFile, b.probe.address), 0o600); err != nil {
		return err
	}
	if err := b.command("apply", "outage.yaml")(ctx); err != nil {
		return err
	}
	if err := rig.Await(ctx, func() error { return b.probe.hasSeen(keys) }); err != nil {
		return err
	}
	if err := b.command("rescale", name, "counts", "2")(ctx); err != nil {
		return err
	}
	return connector.Sleep(ctx, calm)
}

func (b *bench) awaitAll(ctx context.Context) error {
	for _, process := range b.Processes() {
		if err := rig.Await(ctx, func() error { return process.Ready(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) command(args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := b.Run(ctx, args...)
		return err
	}
}

// measure causes an event once the pipeline has caught up, and watches until it has again.
func (b *bench) measure(ctx context.Context, event string, cause func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := b.probe.awaitCaughtUp(ctx); err != nil {
		return err
	}
	b.probe.collect()
	began := time.Now()
	if err := cause(ctx); err != nil {
		return fmt.Errorf("%s: %w", event, err)
	}
	took := time.Since(began)
	if err := connector.Sleep(ctx, calm); err != nil {
		return err
	}
	if err := b.probe.awaitCaughtUp(ctx); err != nil {
		return fmt.Errorf("%s: %w", event, err)
	}
	delay, gap := b.probe.collect()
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
		process.Kill()
		if err := process.Start(); err != nil {
			return err
		}
		if err := b.awaitAll(ctx); err != nil {
			return err
		}
		// The return of a worker moves tasks, which should not be taken for the next failure.
		if err := connector.Sleep(ctx, calm); err != nil {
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
