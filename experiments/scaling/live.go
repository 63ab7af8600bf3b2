package scaling

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/experiments/scaling/profile"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/raftstore"
)

// runsACore is how many live runs share a core. More would slow each other.
const runsACore = 2

// liveComparison is live runs of reddit.yaml on one stream. Its Scenario is that stream in the simulator.
type liveComparison struct {
	*contest.Scenario
	variables map[string]string
	runners   []*runner
}

// runner is an entry in a live comparison.
type runner struct {
	contest.Entry
	// hashed pins the partitioning, and restart is that of live.Run.
	hashed  bool
	restart time.Duration
	run     *live.Run
}

// newHeat measures the comments at url, with one of their fields as the key. A day of the load plays in day.
func newHeat(ctx context.Context, name, url, key string, load trace.Series, day time.Duration) (*liveComparison, error) {
	h := &liveComparison{
		Scenario:  &contest.Scenario{Name: name, Load: load, Day: day},
		variables: map[string]string{"NAME": "measured", "URL": url, "KEY": key, "STEP": load.Step.String()},
	}
	spec, err := live.Parse(redditFile, h.variables)
	if err == nil {
		h.World, _, err = profile.Measure(ctx, spec)
	}
	return h, err
}

// tuned returns a rival as the simulator tunes it for half the goal. One that only just met the goal there would miss it live.
func (h *liveComparison) tuned(ctx context.Context, rival string) contest.Entry {
	strict := *h.Scenario
	strict.World.Spec = new(*h.World.Spec)
	strict.World.Spec.Goals.Latency /= 2
	return strict.Tuned(ctx, rival)
}

func (h *liveComparison) enter(entry contest.Entry) *runner {
	h.runners = append(h.runners, &runner{Entry: entry})
	return h.runners[len(h.runners)-1]
}

// spec returns the pipeline under a name, on hashing if that is asked for.
func (h *liveComparison) spec(name string, hashed bool) (*pipeline.Spec, error) {
	variables := maps.Clone(h.variables)
	if variables["NAME"] = name; hashed {
		variables["PARTITIONING"] = string(pipeline.Hash)
	}
	return live.Parse(redditFile, variables)
}

// race plays a live comparison and prints its results, whose outcomes are in the order of its runners.
func (e *Experiment) race(ctx context.Context, h *liveComparison) (*contest.Results, error) {
	together := runsACore * runtime.GOMAXPROCS(0)
	e.Progress("%s: about %v", h.Name, (time.Duration((len(h.runners)+together-1)/together) * h.Duration()).Round(time.Second))
	if err := h.play(ctx, together); err != nil {
		return nil, err
	}
	results := &contest.Results{Scenario: h.Scenario, Outcomes: make([]contest.Outcome, len(h.runners))}
	for i, r := range h.runners {
		if results.Outcomes[i] = r.outcome(); slices.Contains(contest.Rivals(), r.Policy) {
			results.Tried = append(results.Tried, &results.Outcomes[i])
		}
	}
	var err error
	if results.Bound, err = h.Bound(ctx); err != nil {
		return nil, err
	}
	e.Results = append(e.Results, results)
	return results, e.show(results)
}

func (h *liveComparison) play(ctx context.Context, together int) (err error) {
	directory, err := os.MkdirTemp("", "tsalps-scaling-")
	if err != nil {
		return fmt.Errorf("cannot make a directory for the load trace: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	h.variables["TRACE"] = filepath.Join(directory, "load.csv")
	if err := live.WriteTrace(h.variables["TRACE"], h.Load); err != nil {
		return err
	}
	store, err := raftstore.Open("")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(together)
	for i, r := range h.runners {
		group.Go(func() error {
			spec, err := h.spec(fmt.Sprint("run-", i), r.hashed)
			if err != nil {
				return err
			}
			// A bad line of the comments must leave no file behind.
			spec.Rejection = pipeline.Rejection{Action: pipeline.Skip}
			r.run = &live.Run{Spec: spec, Load: h.Load, Policy: r.New(spec), First: r.First, Restart: r.restart, Output: io.Discard}
			return r.run.Play(ctx, store)
		})
	}
	return group.Wait()
}

// outcome gives the score in the simulator's terms. A step has
// the tasks of the observation that ends it, and the worst p99 of those in it.
func (r *runner) outcome() contest.Outcome {
	score, load := &r.run.Score, r.run.Load
	outcome := contest.Outcome{Entry: r.Entry, Result: simulator.Result{
		TaskSeconds: score.TaskSeconds, Records: float64(score.Records), Late: float64(score.Late(r.run.Spec.Goals.Latency)),
		P99: score.Latency.Quantile(0.99), Rescales: score.Rescales,
	}}
	samples, _ := score.History()
	for row := 0; row < len(load.Values) && len(samples) > 0; row++ {
		latency := samples[0].P99
		for len(samples) > 1 && samples[0].At < time.Duration(row+1)*load.Step {
			samples = samples[1:]
			latency = max(latency, samples[0].P99)
		}
		if latency == 0 && row > 0 {
			latency = outcome.Steps[row-1].Latency // No record was finished, as in a restart, and that is not being quick.
		}
		outcome.Steps = append(outcome.Steps, simulator.Step{Tasks: float64(samples[0].AllTasks), Latency: latency})
	}
	return outcome
}

// throughput returns the records a second that were finished while the stream lasted.
func (r *runner) throughput() float64 {
	samples, _ := r.run.Score.History()
	done := int64(0)
	for _, sample := range samples {
		done += sample.Done
	}
	return float64(done) / r.run.Duration().Seconds()
}
