// Package campaign tries to break a cluster of real processes, and holds all its output to a naive twin.
//
// Run deals it seeded faults in the middle of rescales, migrations and edits. Soak makes only the
// changes, for a long time, and watches for leaks. Neither touches anything but the processes
// that it has started and a temporary directory.
package campaign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Config describes a campaign.
type Config struct {
	// Program is the path of tsalps.
	Program string
	Seed    uint64
	Faults  int
	// Progress takes a line for each fault.
	Progress io.Writer
}

// result is how a fault went.
type result struct {
	kind kind
	// midway says that it struck before the change's command had returned, and refused that the command then failed.
	midway, refused bool
	// restarts counts the processes that ended by themselves.
	restarts int
	// recovery is from the end of the fault's cause until all output had caught up and the cluster was whole.
	recovery time.Duration
}

// Run deals the faults one after another, and prints how they went. It stops at the first that the cluster does not bear.
func Run(ctx context.Context, config Config, out io.Writer) error {
	return config.deal(ctx, schedule(config.Seed, config.Faults), out)
}

func (config Config) deal(ctx context.Context, faults []fault, out io.Writer) error {
	var results []result
	var outputs []output
	err := atSite(ctx, config.Program, func(ctx context.Context, s *site) error {
		journal, err := os.Create(filepath.Join(s.Dir, "faults.log"))
		if err != nil {
			return err
		}
		defer journal.Close() //nolint:errcheck // It is only evidence.
		progress := io.MultiWriter(journal, config.Progress)
		outputs = s.outputs()
		for i, f := range faults {
			began := time.Now()
			r, story, err := s.suffer(ctx, f)
			fmt.Fprintf(progress, "%s %d/%d %s\n", began.Format("15:04:05.000"), i+1, len(faults), story)
			if err != nil {
				return fmt.Errorf("fault %d, %s: %w", i+1, f, err)
			}
			results = append(results, r)
		}
		return nil
	})
	if len(results) > 0 {
		err = errors.Join(err, writeResults(out, results), writeOutputs(out, outputs))
	}
	if err != nil {
		return fmt.Errorf("%w\nrepeat the schedule with: tsalps experiment campaign --seed %d --faults %d",
			err, config.Seed, min(len(results)+1, len(faults)))
	}
	_, err = fmt.Fprintf(out, "\nSeed %d: nothing was lost, doubled or wrong, and every recovery was unaided.\n", config.Seed)
	return err
}

// suffer starts a fault's change, strikes, and waits for the recovery. The story goes as far as it came.
func (s *site) suffer(ctx context.Context, f fault) (r result, story string, err error) {
	now, err := s.look(ctx, f.change)
	if err != nil {
		return r, f.String(), err
	}
	random, restarts := rand.New(rand.NewPCG(f.dice, 0)), s.supervisor.restarts
	b := s.aim(f, now, rand.New(rand.NewPCG(f.dice, 1)))
	command, err := s.commandFor(f.change, now, random)
	if err != nil {
		return r, f.String(), err
	}
	changing := s.begin(ctx, command, now)
	time.Sleep(f.delay)
	r = result{kind: f.kind, midway: changing.running()}
	err = b.strike(ctx)
	story, healed := fmt.Sprintf("%s, %s, during %q", f.kind, b.told, strings.Join(command, " ")), time.Now()
	if err == nil {
		err = s.awaitRecovery(ctx)
	}
	if r.recovery = time.Since(healed); err == nil {
		err = changing.wait()
	}
	if err != nil {
		return r, story, err
	}
	r.refused, r.restarts = changing.failure != nil, s.supervisor.restarts-restarts
	if story += fmt.Sprintf(": recovered in %.1f s", r.recovery.Seconds()); r.refused {
		story += fmt.Sprintf(", and the command failed: %q", changing.failure)
	}
	return r, story, nil
}
