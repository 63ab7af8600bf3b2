//go:build integration

package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

func TestAClusterDrawsTheSameMapThroughARescaleAndAKilledWorker(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster := &rig.Rig{Dir: t.TempDir(), Program: filepath.Join(t.TempDir(), "slam")}
	defer cluster.Close()
	must(exec.CommandContext(t.Context(), "go", "build", "-o", cluster.Program, ".").Output())
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	server, err := cluster.Server("s1", "--no-worker")
	must(nil, err)
	must(nil, rig.Await(ctx, func() error { return server.Ready(ctx) }))
	for _, name := range []string{"w1", "w2", "w3"} {
		worker, err := cluster.Worker(name, "--slots", "4")
		must(nil, err)
		must(nil, rig.Await(ctx, func() error { return worker.Ready(ctx) }))
	}
	var printed bytes.Buffer
	robot := cluster.Command(ctx, "-server", server.Address, "-scans", "240", "-particles", "8")
	robot.Stdout, robot.Stderr = &printed, &printed
	must(nil, robot.Start())
	await := func(scans int64) (status rig.Status) {
		t.Helper()
		must(nil, rig.Await(ctx, func() (err error) {
			if status, err = cluster.Status(ctx, "slam"); err == nil && status.Records.Written < scans {
				err = fmt.Errorf("%d scans have estimates", status.Records.Written)
			}
			return err
		}))
		return status
	}
	await(1)
	must(cluster.Run(ctx, "rescale", "slam", "particles", "6"))
	tasks := await(1).Stages[1].Tasks
	await(100)
	cluster.Process(tasks[len(tasks)-1].Worker).Kill()
	if err := robot.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &printed)
	}
	t.Chdir(cluster.Dir)
	alone := locate(t, options{scans: 240, particles: 8, tasks: 1, seed: 1})
	if want := fmt.Sprintf("%.8x", sha256.Sum256(alone.grid)); !bytes.Contains(printed.Bytes(), []byte(want)) {
		t.Errorf("one task gives the map %s, and the cluster printed\n%s", want, &printed)
	}
}
