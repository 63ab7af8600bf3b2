package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

// OnCluster returns the seconds from apply until a job's rows appear, which must be at its end, on a new cluster.
func (b *Bench) OnCluster(ctx context.Context, job Job, workers int) (seconds float64, err error) {
	if err := errors.Join(os.WriteFile(b.Path(jobFile), job.File, 0o600), os.RemoveAll(b.Path(Output))); err != nil {
		return 0, err
	}
	err = b.WithCluster(ctx, workers, func(ctx context.Context, cluster *rig.Rig) error {
		apply := cluster.Command(ctx, "apply", jobFile)
		apply.Dir = b.Dir
		began := time.Now()
		if messages, err := apply.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", job.Name, err, messages)
		}
		// Looking for the rows takes no core from the job, as asking for its status would.
		err := rig.Await(ctx, func() error {
			_, err := os.Stat(b.Path(Output))
			return err
		})
		seconds = time.Since(began).Seconds()
		return err
	})
	return seconds, err
}

// WithCluster calls measure with a new server, and so many workers in racks of their own. With none, the server runs jobs itself.
func (b *Bench) WithCluster(ctx context.Context, workers int, measure func(context.Context, *rig.Rig) error) error {
	dir, err := os.MkdirTemp(b.Dir, "cluster")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is in the system's temporary directory.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	cluster := &rig.Rig{Program: b.Program, Dir: dir}
	defer cluster.Close()
	if err := start(ctx, cluster, workers); err != nil {
		return err
	}
	return measure(ctx, cluster)
}

// start returns once the cluster is ready for a job.
func start(ctx context.Context, cluster *rig.Rig, workers int) error {
	_, err := cluster.Server("server", fmt.Sprint("--no-worker=", workers > 0))
	for i := 0; i < workers && err == nil; i++ {
		name := fmt.Sprint("worker", i)
		_, err = cluster.Worker(name, "--rack", name)
	}
	for _, process := range cluster.Processes() {
		if err == nil {
			err = rig.Await(ctx, func() error { return process.Ready(ctx) })
		}
	}
	return err
}
