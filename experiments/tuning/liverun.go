package tuning

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/trace"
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
	address, logPath, err := r.start(ctx, processes, load.Step)
	if err != nil {
		return err
	}
	var status view.Status
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	err = rig.Await(starting, func() error { return fetchStatus(starting, address, &status) })
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for end := time.Now().Add(time.Duration(len(load.Values)) * load.Step); err == nil && time.Now().Before(end); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-seconds.C:
		}
		if err = fetchStatus(ctx, address, &status); err == nil {
			r.note(&status)
		}
	}
	if err != nil {
		said, _ := os.ReadFile(logPath) // It only adds to the error.
		return fmt.Errorf("the live run under %s: %w\n%s", r.Name, err, said)
	}
	return nil
}

func (r *liveRun) start(ctx context.Context, processes *rig.Rig, step time.Duration) (address, logPath string, err error) {
	variables := map[string]string{"STEP": step.String(), "COST": liveCost.String(), "WINDOW": liveWindow.String()}
	if r.tunes {
		variables["TUNING"] = "tuning: auto"
	}
	base := filepath.Join(processes.Dir, r.Name)
	if err := os.WriteFile(base+".yaml", []byte(os.Expand(liveFile, func(name string) string { return variables[name] })), 0o600); err != nil {
		return "", "", err
	}
	if address, err = processes.FreeAddress(); err != nil {
		return "", "", err
	}
	log, err := os.Create(base + ".log")
	if err != nil {
		return "", "", err
	}
	defer log.Close() //nolint:errcheck // The process has its own.
	// The rig ends it, and must be the one that waits for it.
	command := processes.Command(context.WithoutCancel(ctx), "run", "--data", base, "--listen", address, base+".yaml")
	command.Stderr = log
	return address, log.Name(), processes.Beside(command)
}

func fetchStatus(ctx context.Context, address string, status *view.Status) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/v1/pipelines/live", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	if *status = (view.Status{}); response.StatusCode != http.StatusOK {
		return fmt.Errorf("its status is answered with %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(status)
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
