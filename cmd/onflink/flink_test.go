//go:build integration

package onflink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const token = "a-token-that-is-kept-nowhere"

// TestOnFlink submits steps as seldom as it can, since each time starts a JVM to plan them.
func TestOnFlink(t *testing.T) {
	program, err := rig.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1") // The optimising compiler would cost more than it saves.
	t.Setenv("FLINK_TOKEN", token)
	cluster := flinktest.Run(t, flinktest.Options{Slots: 40, Settings: map[string]string{"pekko.ask.timeout": "2 min"}})
	play := func(name string, test func(*scene)) {
		t.Run(name, func(t *testing.T) {
			s := &scene{T: t, Rig: &rig.Rig{Program: program, Dir: t.TempDir()}, flink: cluster}
			t.Cleanup(s.Close)
			test(s)
		})
	}
	var plays sync.WaitGroup // More run at once than t.Parallel would allow, since they mostly wait.
	for name, test := range map[string]func(*scene){
		"manage": managesAJob, "finish": waitsForInputThatEnds, "cluster": outlastsItsLeader, "run": splitsAndIsTakenOver,
		"tune": triesACopy,
	} {
		plays.Go(func() { play(name, test) })
	}
	plays.Wait()
}

func managesAJob(s *scene) {
	id := must(s.flink.SubmitLoad(s.Context(), flinktest.Load{Name: "orders", Rates: []int{700}, Cost: 5 * time.Millisecond}))(s)
	// The bounds leave slots for the other scenes.
	run := s.start(s.write("p.yaml", fmt.Sprintf(`
flink: {url: %q, job: orders, vertices: {events: {parallelism: {max: 8}}, work: {parallelism: {max: 8}}}}
goals: {latency: 5s}`, s.flink.URL)))
	s.await(func() error {
		if job, err := s.flink.Client.Job(s.Context(), id); err != nil || job.State != rest.Running || job.Vertices[1].Parallelism < 4 {
			return errors.Join(fmt.Errorf("the job is %s at %v", job.State, job.Sizes()), err)
		}
		return nil
	})
	requirements := must(s.flink.Client.Requirements(s.Context(), id))(s)
	for vertex := range requirements {
		requirements[vertex] = rest.Bounds{Lower: 2, Upper: 2}
	}
	s.await(func() error { // One request could be overwritten by a rescale in the same instant.
		err := s.flink.Client.Require(s.Context(), id, requirements)
		if !strings.Contains(run.said(), "another autoscaler") {
			return errors.Join(errors.New("it has not noticed the rival"), err)
		}
		return err
	})
	run.says("events 2, work 2")
	run.interrupt()
	run.says("followed on Flink for")
	run.says("at the end")
	s.awaitJobs("orders", rest.Running)
	s.check(s.flink.Client.Cancel(s.Context(), id))
}

func waitsForInputThatEnds(s *scene) {
	s.write("in.json", `{"v":1}`+"\nbad\n"+`{"v":2}`+"\n")
	rows, err := s.Rig.Run(s.Context(), "run", s.write("total.yaml", fmt.Sprintf(`
flink: {url: %q}
steps:
  - read: {url: in.json, format: json, fields: {v: int}}
  - aggregate: {compute: {sum: sum(v)}}
  - write: {url: "-", format: json}
`, s.flink.URL)))
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || rows != `{"sum":3}`+"\n" ||
		!strings.Contains(err.Error(), "records rejected: 1") {
		s.Errorf("got %q and %v", rows, err)
	}
}

func triesACopy(s *scene) {
	s.feed(1, 2)
	var report string
	s.await(func() (err error) { // On a busy machine a copy may fall behind, and is then not made to fail.
		report, err = s.Rig.Run(s.Context(), "tune", s.summing("tried", ""),
			"--rate", "50", "--parallelism", "sums=2", "--checkpoint", "1s", "--length", "4s", "--repeats", "1")
		return err
	})
	s.await(func() error { // Flink's answers come from caches.
		jobs, err := s.flink.Client.Jobs(s.Context())
		var failures []rest.Failure
		for _, job := range jobs {
			if job.Name != rest.TrialPrefix+"tried" {
				continue
			} else if !job.State.Ended() {
				return fmt.Errorf("a copy is left %s", job.State)
			}
			more, _ := s.flink.Client.Failures(s.Context(), job.ID) // Or else at the next try.
			failures = append(failures, more...)
		}
		if !strings.Contains(fmt.Sprint(failures), "fails on purpose") {
			return errors.Join(fmt.Errorf("the copies had the failures %v, and the report is %s", failures, report), err)
		}
		return nil
	})
	for _, place := range []string{s.Dir + "/out", s.Dir + "/tried.rejects"} {
		if _, err := os.Stat(place); err == nil {
			s.Errorf("the copy has made %s", place)
		}
	}
}

// counting is a second branch for summing, with state of its own.
const counting = `
  - {name: counts, from: input, aggregate: {by: [v], compute: {n: count()}}}
  - write: {url: counts/, format: json}`

func outlastsItsLeader(s *scene) {
	for _, name := range []string{"s1", "s2", "s3"} {
		server := must(s.Server(name, "--no-worker"))(s)
		s.await(func() error { return server.Ready(s.Context()) })
	}
	s.feed(1, 2)
	proxy := flinktest.NewProxy(s, s.flink.URL)
	s.tsalps("apply", s.summing("led", counting))
	s.tsalps("apply", s.write("advised.yaml", fmt.Sprintf(`
flink: {url: %q, job: led, token: "${FLINK_TOKEN}"}
advise: true`, proxy.URL)))
	s.deletesWhatHangs()
	s.awaitRunning("led")
	s.awaitSums(2)
	s.forget(1)
	s.Process(must(s.Members(s.Context()))(s).Leader).Kill()

	s.await(func() error { _, err := s.Rig.Run(s.Context(), "rescale", "led", "sums", "2"); return err })
	edited := s.summing("led", "")
	if _, err := s.Rig.Run(s.Context(), "apply", edited); err == nil || !strings.Contains(err.Error(), "--discard-state") {
		s.Fatalf("an edit that loses state gave %v", err)
	}
	s.tsalps("apply", "--discard-state", edited)
	s.awaitJobs("led", rest.Running, rest.Finished)
	s.feed(3)
	s.awaitSums(3)
	s.await(func() error {
		status, err := s.Status(s.Context(), "advised")
		sizes := map[string]int{}
		for _, stage := range status.Stages {
			sizes[stage.Steps[0]] = stage.Parallelism
		}
		if sizes["sums"] != 2 || sizes["counts"] != 0 || status.State != "running" {
			return errors.Join(fmt.Errorf("the adviser sees %+v", status), err)
		}
		return nil
	})

	s.keepsNowhere(token)
	s.tsalps("delete", "advised")
	s.awaitJobs("led", rest.Running, rest.Finished)
	s.tsalps("delete", "led")
	s.awaitJobs("led", rest.Canceled, rest.Finished)
	if len(proxy.Mutations()) > 0 {
		s.Errorf("the adviser sent %v", proxy.Mutations())
	}
}

// deletesWhatHangs has a cluster serve requests about a Flink that never answers.
func (s *scene) deletesWhatHangs() {
	proxy := flinktest.NewProxy(s, s.flink.URL)
	proxy.Spoil(flinktest.Hang)
	s.tsalps("apply", s.write("hung.yaml", fmt.Sprintf("name: hung\nflink: {url: %q, job: any}", proxy.URL)))
	s.await(func() error {
		if status := s.tsalps("status", "hung", "-o", "json"); !strings.Contains(status, "did not answer in time") {
			return errors.New(status)
		}
		return nil
	})
	s.tsalps("delete", "hung")
}

// splitter is a policy that sees skew wherever keys can be split, once the first files are summed.
type splitter struct {
	*scene
	spec *pipeline.Spec
}

func (p splitter) Decide(plan pipeline.Plan, _ *pipeline.Observation) scaler.Decision {
	i := slices.IndexFunc(p.spec.Stages, func(stage *pipeline.Stage) bool { return stage.Partitioning == pipeline.Auto })
	if i < 0 || p.summed(2) != nil {
		return scaler.Decision{}
	}
	p.forget(1)
	stages := slices.Clone(plan.Stages)
	stages[i].Partitioning = pipeline.TSA
	return scaler.Decision{Action: scaler.Repartition, Stages: stages, Reason: "a key is hot"}
}

func splitsAndIsTakenOver(s *scene) {
	s.feed(1, 2)
	file := s.summing("split", "")
	id := s.splitAndLeave(file)
	s.feed(3)
	s.awaitSums(3)
	job := must(s.flink.Client.Job(s.Context(), id))(s)
	if longest := must(s.flink.Client.Facts(s.Context(), id))(s).LongestInterval(); longest != 10*time.Minute {
		s.Errorf("the job's own interval is %v", longest)
	}
	if !slices.ContainsFunc(job.Vertices, func(vertex rest.Vertex) bool { return strings.Contains(vertex.Name, "Local") }) {
		s.Errorf("no vertex aggregates locally: %+v", job.Vertices)
	}
	if !slices.ContainsFunc(job.Vertices, func(v rest.Vertex) bool { return strings.Contains(v.Name, "spell -> write: Writer") }) {
		s.Errorf("one more operator would part Kafka's sinks from their savepoints: %+v", job.Vertices)
	}
	run := s.start("--data", "data", file)
	run.says("taking over job " + id)
	run.interrupt()
	run.says("the job is stopped, at file:")
	s.awaitJobs("split", rest.Finished, rest.Finished)
}

// splitAndLeave runs a file until its second job runs, and then leaves that behind as a killed run would.
func (s *scene) splitAndLeave(file string) (id string) {
	spec := must(pipeline.Parse(file, must(os.ReadFile(file))(s), os.LookupEnv))(s)[0]
	spec.Rejection.Action = pipeline.Skip // They would go to this process's directory.
	store := must(raftstore.Open(s.Dir + "/data"))(s)
	defer func() { s.check(store.Close()) }()
	control := controller.New(store, controller.Options{
		Policy: func(spec *pipeline.Spec) controller.Policy { return splitter{s, spec} },
	})
	ctx, kill := context.WithTimeout(s.Context(), patience)
	defer kill()
	tell := func(news string) {
		if s.Log(news); strings.Contains(news, "submitted as job") && strings.Contains(news, "going on from") {
			kill()
		}
	}
	record := must(must(flink.NewRun(ctx, spec, flink.RunOptions{Store: store, Control: control, Tell: tell}))(s).Wait(ctx))(s)
	if !record.Flink.TwoPhase {
		s.Fatalf("it has left %+v", record.Flink)
	}
	return record.Flink.ID
}
