package trials

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

func TestWhatCannotBeCopiedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`flink: {url: "http://flink", job: j}`:                                         "did not submit",
		`{flink: {url: "http://flink"}, steps: [read: {url: in}, write: {url: out/}]}`: "batch job",
	} {
		specs, err := pipeline.Parse("p.yaml", []byte(text), os.LookupEnv)
		if err == nil {
			err = Check(specs[0])
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestACopyMakesRoomForARealJob(t *testing.T) {
	fake, ctx := flinktest.NewFake(t, flinktest.Options{Slots: 8}), t.Context()
	client, err := rest.New(pipeline.Flink{URL: fake.URL}, rest.ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	theirs := fake.Submit(flinktest.Load{Parallelism: 2, Checkpoint: time.Hour})
	copied := &job{runner: &Runner{client: client}, id: fake.Submit(flinktest.Load{Name: rest.TrialPrefix + "p", Parallelism: 4})}
	if room, err := roomIn(ctx, client); room != 2 || err != nil || copied.look(ctx) != nil {
		t.Fatalf("there is room for %d: %v", room, err)
	}

	requirements, err := client.Requirements(ctx, theirs)
	for vertex := range requirements {
		requirements[vertex] = rest.Bounds{Lower: 1, Upper: 5}
	}
	if err = errors.Join(err, client.Require(ctx, theirs, requirements)); err != nil {
		t.Fatal(err)
	}
	if _, err := copied.Observe(ctx); !errors.Is(err, trial.ErrYielded) {
		t.Errorf("the copy goes on, with %v", err)
	}
	err = copied.Close()
	if seen, _ := client.Job(ctx, copied.id); err != nil || seen.State != rest.Canceled {
		t.Errorf("the copy is %s: %v", seen.State, err)
	}
}

func TestACopyWaitsForATaskManager(t *testing.T) {
	t.Parallel()
	fake := flinktest.NewFake(t, flinktest.Options{Slots: 4})
	fake.Submit(flinktest.Load{Parallelism: 3})
	spec := &pipeline.Spec{Flink: &pipeline.Flink{URL: fake.URL}}
	client, err := rest.New(*spec.Flink, rest.ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	environment, runner := &Environment{Spec: spec, Reserve: func() int { return 4 }}, &Runner{client: client}
	if room := environment.Room(t.Context()); room != 5 {
		t.Errorf("there is room for %d", room)
	}
	environment.runner.Store(runner)
	waited := make(chan error, 1)
	go func() { waited <- runner.awaitRoom(t.Context(), 2) }()
	for environment.Awaited() != 2 && len(waited) == 0 {
		time.Sleep(time.Millisecond)
	}
	if len(waited) > 0 {
		t.Fatalf("it has not waited: %v", <-waited)
	}
	fake.AddTaskManagers(1)
	if err := <-waited; err != nil || environment.Awaited() != 0 {
		t.Errorf("it still wants %d slots: %v", environment.Awaited(), err)
	}
}

// listener is an advisor that keeps the last ceilings.
type listener struct {
	tuning.Advisor
	ceilings []int
}

func (l *listener) Tune(chosen scaler.Tuning) { l.ceilings = chosen.Ceilings }

func TestAVertexKeepsTheTasksThatItHadOnTrial(t *testing.T) {
	spec, advisor := new(pipeline.Spec), new(listener)
	for _, name := range []string{"read", "count", "write"} {
		spec.Stages = append(spec.Stages, &pipeline.Stage{Name: name, Parallelism: pipeline.Bounds{Min: 1, Max: 8}})
	}
	between := &stageTranslator{
		Advisor: advisor, spec: spec, vertices: []pipeline.Vertex{{Stages: []string{"read"}}, {Stages: []string{"count", "write"}}},
	}
	for _, c := range [][2][]int{{{2, 3, 1}, {2, 3}}, {{2, 0, 1}, {2, 8}}, {nil, nil}} {
		if between.Tune(scaler.Tuning{Ceilings: c[0]}); !slices.Equal(advisor.ceilings, c[1]) {
			t.Errorf("%v became %v, want %v", c[0], advisor.ceilings, c[1])
		}
	}
}
