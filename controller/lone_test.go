package controller_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// quietJob has nothing to tell.
type quietJob struct{ stop func() }

func (j quietJob) Stop()                        { j.stop() }
func (quietJob) Records() pipeline.RecordCounts { return pipeline.RecordCounts{} }
func (quietJob) Troubles() []pipeline.Trouble   { return nil }
func (quietJob) Warnings() []string             { return nil }

func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// runAlone starts the pipeline a, and returns once ALPS has sized it and judged that.
func runAlone(t *testing.T) *lone.Host {
	t.Helper()
	store, spec := open(t, ""), parse(t, "a", live, "{max: 9}")
	c, host := controller.New(store, controller.Options{}), lone.New(store)
	ctx, stop := context.WithCancel(t.Context())
	plan := got(c.FirstPlan(ctx, spec))(t)
	end := host.Add(c, spec, quietJob{stop})
	go func() { end(false, c.Manage(ctx, spec, plan, &engine{name: "a", store: store, plan: plan})) }()
	t.Cleanup(func() { got(host.Stop(context.WithoutCancel(ctx), "a"))(t) })
	time.Sleep(5050 * time.Millisecond)
	return host
}

func TestALoneRunIsSeenAsAClustersPipelineIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, ctx := runAlone(t), t.Context()
		status := got(host.Status(ctx, "a"))(t)
		stage := status.Stages[0]
		if status.Health.Level != view.Healthy || status.Rate != 4000 || status.Latency == 0 || len(status.Spark) < 4 ||
			!status.Settled || !stage.Bottleneck || len(stage.Tasks) != status.Tasks || stage.Tasks[0].Busy != stage.Hottest {
			t.Errorf("the status is %+v", status)
		}
		timeline := got(host.Timeline(ctx, "a", 2*time.Second))(t)
		if len(timeline.Points) != 2 || timeline.Points[1].Forecast.Value != 4000 || timeline.Ahead[0].Value != 4000 {
			t.Errorf("the timeline is %+v", timeline)
		}

		got(host.Stop(ctx, "a"))(t)
		summary, timeline := got(host.List(ctx, view.Query{}))(t)[0], got(host.Timeline(ctx, "a", 0))(t)
		if summary.State != raftstore.Stopped || summary.Rate != 0 || summary.Saving == nil || len(timeline.Points) < 4 ||
			len(timeline.Ahead) > 0 {
			t.Errorf("stopped, it is %+v with %+v", summary, timeline)
		}
		if _, err := host.Rescale(ctx, "a", view.Rescaling{Step: "in", Tasks: 2}); !errors.Is(err, view.ErrConflict) {
			t.Errorf("stopped, a rescale gives %v", err)
		}
	})
}

func TestALoneRunTakesPinsAndFreezesThatExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, ctx := runAlone(t), t.Context()
		expect := func(when string, tasks func(int) bool, controls string) {
			t.Helper()
			if status := got(host.Status(ctx, "a"))(t); !tasks(status.Tasks) || strings.Join(status.Controls, " ") != controls {
				t.Errorf("%s it is %+v", when, status.Summary)
			}
		}
		two := func(tasks int) bool { return tasks == 2 }
		if _, err := host.Rescale(ctx, "a", view.Rescaling{Step: "in", Tasks: 10}); !errors.Is(err, view.ErrInvalid) {
			t.Errorf("a size out of bounds gives %v", err)
		}
		got(host.Rescale(ctx, "a", view.Rescaling{Step: "in", Tasks: 2, Expiry: view.Expiry{For: "10s"}}))(t)
		expect("at once", two, "pinned")
		time.Sleep(5 * time.Second)
		expect("overloaded", two, "pinned")
		got(host.Freeze(ctx, view.Expiry{For: "10s"}))(t)
		time.Sleep(9 * time.Second)
		expect("after the pin", two, "frozen")
		time.Sleep(5 * time.Second)
		expect("after the freeze", func(tasks int) bool { return tasks >= 4 }, "")

		decisions := got(host.Explain(ctx, "a"))(t).Decisions
		pinned := slices.IndexFunc(decisions, func(d view.Decision) bool { return d.Action == "rescale" })
		if before := decisions[pinned-1]; !before.Checks["in"].Held {
			t.Errorf("the pin has lost the verdict on %+v", before)
		}
	})
}

func TestPinsAndTheFreezeEndWithTheirRun(t *testing.T) {
	data, ctx := t.TempDir(), t.Context()
	store := got(lone.Open(ctx, data))(t)
	record := raftstore.Pipeline{Definition: pipeline.Definition{Name: "a"}}
	check(t, store.Put(ctx, record.Pinned("in", 2, time.Now().Add(time.Hour))))
	got(lone.New(store).Freeze(ctx, view.Expiry{}))(t)
	check(t, store.Close())

	store = got(lone.Open(ctx, data))(t)
	record, exists := store.Pipeline("a")
	if !exists || len(record.Pins)+len(record.PinsUntil) > 0 || store.Freeze().Holds(time.Now()) {
		t.Errorf("the next run has %+v and %+v", record, store.Freeze())
	}
	check(t, store.Close())
}
