package flink

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// patience is far longer than anything should take, so that a busy machine fails no test.
const patience = 90 * time.Second

// TestMain runs all tests at once, since they spend their time waiting.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "32") // The testing package has that flag.
	m.Run()
}

// scene is a pipeline named p that is run against a Flink, through a recording proxy.
type scene struct {
	*testing.T
	proxy *flinktest.Proxy
	// flink bypasses the proxy.
	flink *rest.Client
	store *raftstore.Store
	// alps has the real policy decide. Otherwise the test does, by want.
	alps bool
	// frozen has runs start under a freeze.
	frozen bool

	mutex        sync.Mutex
	wanted       []int
	observations []observed
}

type observed struct {
	pipeline.Observation
	plan pipeline.Plan
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func newScene(t *testing.T, url string) *scene {
	t.Helper()
	s := &scene{T: t, proxy: flinktest.NewProxy(t, url), store: must(raftstore.Open(""))(t)}
	s.flink = must(rest.New(pipeline.Flink{URL: url}, rest.ReadWrite))(t)
	t.Cleanup(func() { _ = s.store.Close() })
	return s
}

// onFake returns a scene whose Flink runs one job, named load.
func onFake(t *testing.T, options flinktest.Options, load flinktest.Load) (s *scene, fake *flinktest.Fake, id string) {
	t.Helper()
	t.Parallel()
	fake = flinktest.NewFake(t, options)
	if load.Rates == nil {
		load.Rates = []int{1000}
	}
	return newScene(t, fake.URL), fake, fake.Submit(load)
}

// spec takes the keys of "flink" but for its URL, and any further lines of the file.
func (s *scene) spec(keys, lines string) *pipeline.Spec {
	s.Helper()
	text := fmt.Sprintf("name: p\nflink: {url: %q, %s}\n%s", s.proxy.URL, keys, lines)
	return must(pipeline.Parse("p.yaml", []byte(text), os.LookupEnv))(s)[0]
}

// Decide makes the scene a policy.
func (s *scene) Decide(plan pipeline.Plan, _ *pipeline.Observation) (decision scaler.Decision) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.wanted != nil {
		decision = scaler.Decision{Action: scaler.Grow, Stages: slices.Clone(plan.Stages), Reason: "as the test wants"}
		for i, tasks := range s.wanted {
			decision.Stages[i].Parallelism = tasks
		}
	}
	s.wanted = nil
	return decision
}

// want has the next observation lead to a plan with these sizes.
func (s *scene) want(sizes ...int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.wanted = sizes
}

func (s *scene) seen() []observed {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.observations)
}

func (s *scene) controller() *controller.Controller {
	options := controller.Options{OnObservation: func(_ *pipeline.Spec, plan pipeline.Plan, observation *pipeline.Observation) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.observations = append(s.observations, observed{*observation, plan})
	}}
	if !s.alps {
		options.Policy = func(*pipeline.Spec) controller.Policy { return s }
	}
	return controller.New(s.store, options)
}

// running is a Run that is being waited for.
type running struct {
	*Run
	// kill ends it as the end of its process would.
	kill func()
	wait func() (raftstore.Pipeline, error)
}

func (s *scene) run(spec *pipeline.Spec) *running {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	r := &running{Run: must(NewRun(ctx, spec, RunOptions{Store: s.store, Control: s.controller(), Tell: func(string) {}}))(s)}
	if s.frozen {
		if err := s.store.SetFreeze(ctx, raftstore.Freeze{Since: time.Now()}); err != nil {
			s.Fatal(err)
		}
	}
	r.wait = sync.OnceValues(func() (raftstore.Pipeline, error) { return r.Wait(ctx) })
	r.kill = func() {
		cancel()
		_, _ = r.wait()
	}
	go r.wait() //nolint:errcheck // The next call gives the same.
	s.Cleanup(r.kill)
	return r
}

func (s *scene) record() raftstore.Pipeline {
	record, _ := s.store.Pipeline("p")
	return record
}

func (s *scene) log() (log string) {
	for _, decision := range s.record().Decisions {
		log += decision.Action + ": " + decision.Reason + "\n"
	}
	return log
}

func (s *scene) eventually(what string, holds func() bool) {
	s.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			s.Fatalf("it never came to pass that %s:\n%s", what, s.log())
		}
	}
}

func (s *scene) says(text string) {
	s.Helper()
	s.eventually("the log says "+text, func() bool { return strings.Contains(s.log(), text) })
}

// warns waits until a run says why it cannot observe. The log has only the first of several causes in a row.
func (s *scene) warns(run *running, text string) {
	s.Helper()
	s.eventually("it warns "+text, func() bool { return strings.Contains(fmt.Sprint(run.Warnings()), text) })
}

// observes waits for so many more observations.
func (s *scene) observes(count int) {
	s.Helper()
	before := len(s.seen())
	s.eventually("the job is observed", func() bool { return len(s.seen()) >= before+count })
}

// settles waits until a plan with these sizes is in force.
func (s *scene) settles(sizes ...int) {
	s.Helper()
	s.eventually(fmt.Sprint("the job runs at ", sizes), func() bool {
		record := s.record()
		return record.Phase == raftstore.Running && record.Settled == record.Plan.Epoch &&
			slices.Equal(sizesOf(record.Plan.Stages), sizes)
	})
}

// rescales counts the times that Flink was given requirements.
func (s *scene) rescales() int {
	return len(slices.DeleteFunc(s.proxy.Mutations(), func(request string) bool { return !strings.HasPrefix(request, "PUT ") }))
}

// require has someone else set the bounds of every vertex.
func (s *scene) require(id string, bounds rest.Bounds) {
	s.Helper()
	requirements := must(s.flink.Requirements(s.Context(), id))(s)
	for vertex := range requirements {
		requirements[vertex] = bounds
	}
	must(0, s.flink.Require(s.Context(), id, requirements))(s)
}
