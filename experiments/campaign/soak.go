package campaign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// changeInterval is the least time from one change of a soak to the next.
	changeInterval = 3 * time.Second
	// progressInterval is the time between two lines of a soak's progress.
	progressInterval = time.Minute
)

// SoakConfig describes a soak.
type SoakConfig struct {
	// Program is the path of tsalps.
	Program  string
	Seed     uint64
	Duration time.Duration
	Progress io.Writer
	// Save takes the samples and their plot, unless it is nil.
	Save func(name string, write func(io.Writer) error) error
}

// Soak keeps changing the jobs under a steady load, and prints whether what each process holds stays flat.
func Soak(ctx context.Context, config SoakConfig, out io.Writer) error {
	err := atSite(ctx, config.Program, func(ctx context.Context, s *site) error {
		taken, err := s.soak(ctx, config)
		if config.Save != nil && len(taken) > 0 {
			err = errors.Join(err, config.Save("soak.csv", taken.writeCSV), config.Save("soak.png", taken.timeline().WritePNG))
		}
		if err != nil {
			return err
		}
		return errors.Join(taken.judge(out), writeOutputs(out, s.outputs()))
	})
	if err != nil {
		return fmt.Errorf("%w\nrepeat the changes with: tsalps experiment soak --seed %d --duration %v",
			err, config.Seed, config.Duration)
	}
	return nil
}

// soak takes a sample after each change, once the output has caught up.
func (s *site) soak(ctx context.Context, config SoakConfig) (taken samples, err error) {
	random, changes := rand.New(rand.NewPCG(config.Seed, 0)), deck[change]{cards: allChanges()}
	for began, told, made := time.Now(), time.Now(), 1; time.Since(began) < config.Duration; made++ {
		next := time.Now().Add(changeInterval)
		if err := errors.Join(s.carryOut(ctx, changes.deal(random), random), sleep.For(ctx, time.Until(next))); err != nil {
			return taken, err
		}
		for _, process := range s.Processes() {
			one, err := sampleOf(ctx, process, time.Since(began))
			if err != nil {
				return taken, err
			}
			taken = append(taken, one)
		}
		if time.Since(told) > progressInterval {
			told = time.Now()
			fmt.Fprintf(config.Progress, "%v of %v: %d changes\n", time.Since(began).Round(time.Second), config.Duration, made)
		}
	}
	return taken, nil
}

// carryOut makes a change with no fault, so it has to work.
func (s *site) carryOut(ctx context.Context, c change, random *rand.Rand) error {
	now, err := s.look(ctx, c)
	if err != nil {
		return err
	}
	command, err := s.commandFor(c, now, random)
	if err != nil {
		return err
	}
	changing := s.begin(ctx, command, now)
	if <-changing.done; changing.failure != nil {
		return changing.failure
	}
	if err = s.awaitRecovery(ctx); err == nil && s.supervisor.restarts > 0 {
		err = fmt.Errorf("a process ended by itself at %q", strings.Join(command, " "))
	}
	return err
}
