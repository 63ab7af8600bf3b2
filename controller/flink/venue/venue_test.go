package venue

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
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
	copied := &job{venue: &Venue{client: client}, id: fake.Submit(flinktest.Load{Name: rest.TrialPrefix + "p", Parallelism: 4})}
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
