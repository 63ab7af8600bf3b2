package tuning

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/transport"
)

// startPatience is how long a process has to start serving.
const startPatience = time.Minute

// liveRun is one `tsalps run`, as its status showed it each second.
type liveRun struct {
	figure.Series
	tunes bool

	// cores and memory include trials. resident is the bytes of state in memory, and read the records a second.
	cores, memory, resident, latency, read []float64
	goal                                   float64
	// unmet counts the seconds in which a failure would have taken too long.
	unmet  int
	trials int
	log    view.TuningLog
}

func (r *liveRun) play(ctx context.Context, processes *rig.Rig, load trace.Series) error {
	base := filepath.Join(processes.Dir, r.Name)
	client, err := r.start(ctx, processes, base, load.Step)
	if err == nil {
		err = r.follow(ctx, client, time.Duration(len(load.Values))*load.Step)
	}
	if err != nil {
		said, _ := os.ReadFile(base + ".log") // It only adds to the error.
		return fmt.Errorf("the live run under %s: %w\n%s", r.Name, err, said)
	}
	return nil
}

// start names the run's files after base.
func (r *liveRun) start(ctx context.Context, processes *rig.Rig, base string, step time.Duration) (*api.Client, error) {
	variables := map[string]string{
		"STEP": step.String(), "COST": liveCost.String(), "WINDOW": liveWindow.String(), "PADDING": strings.Repeat("x", livePadding),
	}
	if r.tunes {
		variables["TUNING"] = "tuning: auto"
	}
	text := os.Expand(liveFile, func(name string) string { return variables[name] })
	if err := os.WriteFile(base+".yaml", []byte(text), 0o600); err != nil {
		return nil, err
	}
	address, err := processes.FreeAddress()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(base + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // The process has its own.
	// The rig ends it, and must be the one that waits for it.
	command := processes.Command(context.WithoutCancel(ctx), "run", "--data", base, "--listen", address, base+".yaml")
	secret := transport.NewSecret()
	command.Stderr, command.Env = log, append(command.Env, "TSALPS_TOKEN="+secret.Token())
	if err := processes.Beside(command); err != nil {
		return nil, err
	}
	return api.NewClient([]string{address}, secret)
}

func (r *liveRun) follow(ctx context.Context, client *api.Client, length time.Duration) error {
	look := func(ctx context.Context) error {
		status, err := client.Status(ctx, "live")
		if err == nil {
			r.note(&status)
		}
		return err
	}
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	err := rig.Await(starting, func() error { return look(starting) })
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for end := time.Now().Add(length); err == nil && time.Now().Before(end); err = look(ctx) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-seconds.C:
		}
	}
	return err
}

func (r *liveRun) note(status *view.Status) {
	var cores, resident float64
	for _, stage := range status.Stages {
		cores += float64(stage.Parallelism)
	}
	if status.StateSize != nil {
		resident = float64(status.StateSize.MemoryBytes)
	}
	// What has to be set aside is what a window holds just before it closes.
	r.resident = append(r.resident, resident)
	memory := trial.WorkerBytes + slices.Max(r.resident[max(len(r.resident)-int(liveWindow/time.Second), 0):])
	if tuning := status.Tuning; tuning != nil {
		if tuning.State == view.TuningTrying {
			memory *= 2 // A copy has no more state than the pipeline.
		}
		// A trial is charged when it ends.
		cores, r.log = cores+tuning.CoreSeconds-r.log.CoreSeconds, tuning.TuningLog
		r.trials = r.log.Trials[view.TrialMet] + r.log.Trials[view.TrialMissed]
	}
	latency := status.Latency
	if status.Lag != nil {
		latency = max(latency, status.Lag.Seconds)
	}
	if status.Recovery != nil && status.Recovery.Unmet != "" {
		r.unmet++
	}
	r.cores, r.memory, r.goal = append(r.cores, cores), append(r.memory, memory), status.Goal
	r.latency, r.read = append(r.latency, latency), append(r.read, status.Rate)
}
