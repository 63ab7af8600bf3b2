//go:build integration

package onflink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/experiments/rig"
)

// patience is far longer than anything should take, so that a busy machine fails no test.
const patience = 5 * time.Minute

// scene is one test's directory and processes. All scenes share a Flink.
type scene struct {
	*testing.T
	*rig.Rig
	flink *flinktest.Cluster
}

func must[T any](value T, err error) func(*scene) T {
	return func(s *scene) T {
		s.Helper()
		s.check(err)
		return value
	}
}

func (s *scene) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) await(unmet func() error) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	s.check(rig.Await(ctx, func() error {
		err := unmet()
		if err != nil {
			time.Sleep(200 * time.Millisecond) // The JVMs need the processor.
		}
		return err
	}))
}

func (s *scene) write(name, text string) (path string) {
	s.Helper()
	path = filepath.Join(s.Dir, name)
	hidden := filepath.Join(s.Dir, ".writing")
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	s.check(os.WriteFile(hidden, []byte(text), 0o600))
	s.check(os.Rename(hidden, path))
	return path
}

func (s *scene) tsalps(args ...string) string {
	s.Helper()
	return must(s.Rig.Run(s.Context(), args...))(s)
}

// summing writes a pipeline that sums v by k over all that appears in in/, and then has more steps.
func (s *scene) summing(name, more string) (file string) {
	return s.write(name+".yaml", fmt.Sprintf(`
name: %s
flink: {url: %q}
goals: {recovery: 1h} # So the job's own interval is beyond the tests' patience, and its rows have to ask for checkpoints.
steps:
  - {name: input, read: {url: %q, follow: true, format: json, fields: {k: string, v: int}}}
  - {name: sums, aggregate: {by: [k], compute: {sum: sum(v)}}}
  - write: {url: %q, format: json}%s
`, name, s.flink.URL, s.Dir+"/in/", s.Dir+"/out/", more))
}

// feed adds files that each raise the sum of a by 1, and that of b by 10.
func (s *scene) feed(numbers ...int) {
	for _, number := range numbers {
		s.write(fmt.Sprintf("in/%d.json", number), fmt.Sprintf(`{"file":%d,"k":"a","v":1}`+"\n"+`{"k":"b","v":10}`+"\n", number))
	}
}

// forget removes a file, so that a job that has lost its state cannot come to the right sums by reading all again.
func (s *scene) forget(number int) {
	s.check(os.RemoveAll(fmt.Sprintf("%s/in/%d.json", s.Dir, number)))
}

func (s *scene) awaitSums(files int) {
	s.Helper()
	s.await(func() error { return s.summed(files) })
}

// summed gives an error unless the output shows that so many files have each been counted once.
func (s *scene) summed(files int) error {
	sums := map[string]int{}
	for _, part := range must(filepath.Glob(s.Dir + "/out/[^.]*"))(s) {
		for line := range bytes.Lines(must(os.ReadFile(part))(s)) {
			var row struct {
				K   string
				Sum int
			}
			s.check(json.Unmarshal(line, &row))
			sums[row.K] = max(sums[row.K], row.Sum)
		}
	}
	if sums["a"] > files {
		s.Fatalf("%d files gave the sums %v", files, sums)
	}
	if !maps.Equal(sums, map[string]int{"a": files, "b": 10 * files}) {
		return fmt.Errorf("the sums of %d files are %v", files, sums)
	}
	return nil
}

// awaitJobs waits until the jobs of a name are in these states, the newest first.
func (s *scene) awaitJobs(name string, want ...rest.State) {
	s.Helper()
	s.await(func() error {
		var states []rest.State
		jobs, err := s.flink.Client.Jobs(s.Context())
		for _, job := range jobs {
			if job.Name == name {
				states = append(states, job.State)
			}
		}
		if !slices.Equal(states, want) {
			return errors.Join(fmt.Errorf("the jobs named %s are %v", name, states), err)
		}
		return nil
	})
}

// awaitRunning waits until a cluster's leader has found the job of a pipeline.
func (s *scene) awaitRunning(name string) {
	s.Helper()
	s.await(func() error {
		status, err := s.Status(s.Context(), name)
		if status.State == "failed" {
			s.Fatal(s.tsalps("status", name))
		}
		if status.State != "running" || len(status.Stages) == 0 {
			return errors.Join(fmt.Errorf("%s is %q", name, status.State), err)
		}
		return nil
	})
}

// keepsNowhere fails if any file of the scene has the text, be it a server's data or its log.
func (s *scene) keepsNowhere(text string) {
	s.Helper()
	files := os.DirFS(s.Dir)
	s.check(fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := fs.ReadFile(files, path); bytes.Contains(content, []byte(text)) { // Flink's files come and go.
			return fmt.Errorf("%s has %q", path, text)
		}
		return nil
	}))
}

// run is a tsalps run in the background.
type run struct {
	*scene
	command *exec.Cmd
	log     string
}

func (s *scene) start(args ...string) *run {
	s.Helper()
	log := must(os.CreateTemp(s.Dir, "run"))(s)
	r := &run{scene: s, command: s.Command(s.Context(), append([]string{"run"}, args...)...), log: log.Name()}
	r.command.Stderr = log
	s.check(r.command.Start())
	s.check(log.Close())
	s.Cleanup(func() { s.Log(r.said()) })
	return r
}

func (r *run) said() string { return string(must(os.ReadFile(r.log))(r.scene)) }

func (r *run) says(text string) {
	r.Helper()
	r.await(func() error {
		said := r.said()
		if strings.Contains(said, text) {
			return nil
		}
		if strings.Contains(said, "tsalps: ") {
			r.Fatalf("it failed before it said %q", text)
		}
		return fmt.Errorf("it has not said %q", text)
	})
}

func (r *run) interrupt() {
	r.Helper()
	r.check(r.command.Process.Signal(os.Interrupt))
	r.check(r.command.Wait())
}
