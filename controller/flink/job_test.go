package flink

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

func TestAChangeKeepsTheOldEpochUntilItIsConfirmed(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{}, flinktest.Load{Checkpoint: time.Hour})
	job := must(Attach(t.Context(), s.spec("job: load", "")))(t)
	ctx, cancel := context.WithCancel(t.Context())
	managed := make(chan error)
	go func() { managed <- s.controller().Manage(ctx, job.Spec(), job.Plan(), job) }()
	s.want(2, 5)
	s.eventually("the change is confirmed", func() bool {
		return slices.ContainsFunc(s.seen(), func(o observed) bool { return o.Epoch == 2 })
	})
	cancel()
	must(0, <-managed)(t)

	if source, work := fake.Sizes(id); source != 2 || work != 5 || s.rescales() != 1 {
		t.Errorf("Flink runs %d and %d tasks, after %v", source, work, s.proxy.Mutations())
	}
	var read int64
	for _, o := range s.seen() {
		if o.Restart.Pause <= 0 || o.Cores != 0 || o.Interval <= 0 || o.Records.Read < read {
			t.Errorf("observed %+v after %d records", o, read)
		}
		if read = o.Records.Read; o.Epoch == 2 && (len(o.Stages[1].Tasks) != 5 || o.Stages[0].Source.Unknown) {
			t.Errorf("epoch 2 came with %+v", o.Stages)
		}
	}
	if seen := s.seen(); seen[len(seen)-1].Restart.Pause == seen[0].Restart.Pause {
		t.Errorf("the pause is still the guess of %v", seen[0].Restart.Pause)
	}
}

func TestALPSCarriesTheLoad(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{Slots: 32}, flinktest.Load{Rates: []int{3500}, Cost: time.Millisecond})
	s.alps = true
	s.run(s.spec("job: load", "goals: {latency: 2s}"))
	s.eventually("there are tasks enough", func() bool { _, work := fake.Sizes(id); return work >= 4 })
}

func TestAPinOfARunReachesFlinkAndExpires(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{}, flinktest.Load{})
	run := s.run(s.spec("job: load", ""))
	s.observes(1)
	must(run.advisor.Pin(t.Context(), view.Pin{Stage: run.advisor.Spec().Stages[1], Tasks: 3, Until: time.Now()}))(t)
	s.settles(1, 3)
	s.says("has expired")
	if _, work := fake.Sizes(id); work != 3 || len(s.record().Pins) > 0 {
		t.Errorf("Flink runs %d tasks, and the pins are %v", work, s.record().Pins)
	}
}

func TestLowerBoundsNeverRise(t *testing.T) {
	s, _, id := onFake(t, flinktest.Options{}, flinktest.Load{SourceParallelism: 3, Parallelism: 3})
	s.require(id, rest.Bounds{Lower: 3, Upper: 3})
	s.run(s.spec("job: "+id, ""))
	s.want(2, 6)
	s.settles(2, 6)
	held := must(s.flink.Requirements(t.Context(), id))(t)
	if got := slices.SortedFunc(maps.Values(held), func(a, b rest.Bounds) int { return a.Upper - b.Upper }); !slices.Equal(
		got, []rest.Bounds{{Lower: 2, Upper: 2}, {Lower: 3, Upper: 6}}) {
		t.Errorf("Flink holds %v", got)
	}
}

func TestAChangeSitsOutTheCooldown(t *testing.T) {
	const cooldown = "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling"
	options := flinktest.Options{Settings: map[string]string{cooldown: "1 h"}}
	s, _, _ := onFake(t, options, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.want(1, 4)
	s.observes(4)
	if last := s.seen()[3]; len(s.proxy.Mutations()) > 0 || last.Epoch >= last.plan.Epoch || last.Restart.Startup < time.Hour/2 {
		t.Errorf("observed %+v after %v", last, s.proxy.Mutations())
	}
}

func TestItTakesTheSlotsThatThereAre(t *testing.T) {
	s, fake, _ := onFake(t, flinktest.Options{Slots: 12}, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.want(1, 20)
	s.says("work has 12 of the 20 tasks that are wanted")
	s.settles(1, 12)
	s.observes(1)
	record, seen := s.record(), s.seen()
	if most := seen[len(seen)-1].Stages[0].MostTasks; record.Owed["work"] != 20 || record.FlinkSlots() != 20 || most != 12 {
		t.Errorf("it is owed %v, wants %d slots, and could have %d tasks", record.Owed, record.FlinkSlots(), most)
	}
	fake.AddTaskManagers(1)
	s.settles(1, 20)
	if owed := s.record().Owed; len(owed) > 0 || s.rescales() != 1 {
		t.Errorf("it is owed %v after %v", owed, s.proxy.Mutations())
	}
}

func TestBadMetricsHoldTheSizeAndSayWhy(t *testing.T) {
	t.Parallel()
	for fault, reason := range map[flinktest.Fault]string{
		flinktest.Stale: "has not refreshed", flinktest.Empty: "no metrics of", flinktest.Partial: "no metrics of 1 of the 5",
		flinktest.NaN: `"NaN"`, flinktest.ErrorPage: "502 Bad Gateway",
	} {
		t.Run(string(fault), func(t *testing.T) {
			load := flinktest.Load{Rates: []int{4000}, Cost: time.Millisecond, SourceParallelism: 5, Parallelism: 5}
			s, _, _ := onFake(t, flinktest.Options{}, load)
			run := s.run(s.spec("job: load", ""))
			s.observes(1)
			s.proxy.Spoil(fault)
			s.warns(run, reason)
			s.says("hold: keeping the plan")
			before := len(s.seen())
			s.want(1, 1)
			asked := len(s.proxy.Requests())
			s.eventually("it keeps asking", func() bool { return len(s.proxy.Requests()) > asked+2 })
			if len(s.seen()) > before || len(s.proxy.Mutations()) > 0 {
				t.Errorf("observed %+v, and sent %v", s.seen()[before:], s.proxy.Mutations())
			}
			s.want(5, 5)
			s.proxy.Spoil(flinktest.Healthy)
			s.observes(1)
		})
	}
}

func TestASourceThatTellsNoBacklogIsUnknown(t *testing.T) {
	s, _, _ := onFake(t, flinktest.Options{}, flinktest.Load{HideBacklog: true})
	s.run(s.spec("job: load", ""))
	s.observes(1)
	if source := s.seen()[0].Stages[0].Source; !source.Unknown {
		t.Errorf("observed %+v", source)
	}
}

func TestALegacySourceKeepsItsSizeWhileTheRestIsScaled(t *testing.T) {
	load := flinktest.Load{Rates: []int{3500}, Cost: time.Millisecond, SourceParallelism: 3, Legacy: true}
	s, fake, id := onFake(t, flinktest.Options{Slots: 32}, load)
	s.alps = true
	s.run(s.spec("job: load", "goals: {latency: 2s}"))
	s.eventually("work has grown", func() bool { _, work := fake.Sizes(id); return work > 1 })
	if source, _ := fake.Sizes(id); source != 3 {
		t.Errorf("the source has %d tasks:\n%s", source, s.log())
	}
}

func TestItYieldsToWhoeverElseScales(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{}, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.observes(1)
	s.require(id, rest.Bounds{Lower: 1, Upper: 3})
	s.says("yield: another autoscaler, or a person, has asked Flink for 1 to 3 tasks")
	s.settles(3, 3)
	s.want(1, 7)
	s.says("advice, not applied")
	if _, work := fake.Sizes(id); work != 3 || len(s.proxy.Mutations()) > 0 {
		t.Errorf("work has %d tasks after %v", work, s.proxy.Mutations())
	}
}

func TestItOnlyAdvisesBesideFlinksAutoscaler(t *testing.T) {
	s, _, _ := onFake(t, flinktest.Options{Settings: map[string]string{"job.autoscaler.enabled": "true"}}, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.want(1, 7)
	s.says("advice, not applied")
	if !strings.Contains(s.log(), "own autoscaler is on") || len(s.proxy.Mutations()) > 0 {
		t.Errorf("sent %v, and said\n%s", s.proxy.Mutations(), s.log())
	}
}

func TestAdviceChangesNothing(t *testing.T) {
	s, _, _ := onFake(t, flinktest.Options{Settings: map[string]string{"jobmanager.scheduler": ""}}, flinktest.Load{})
	s.alps = true
	spec := s.spec("job: load, vertices: {work: {parallelism: {min: 4}}}", "advise: true")
	first := s.run(spec)
	s.says("advice, not applied")
	first.kill()
	second := s.run(spec)
	s.observes(2)
	second.Stop()
	if record := must(second.wait())(t); record.Phase != raftstore.Stopped || len(s.proxy.Mutations()) > 0 {
		t.Errorf("it is %s after %v", record.Phase, s.proxy.Mutations())
	}
}

func TestItFollowsTheNameThroughNewJobs(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{}, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.settles(1, 1)
	must(0, s.flink.Cancel(t.Context(), id))(t)
	fake.Submit(flinktest.Load{Rates: []int{10}, Parallelism: 2, MaxParallelism: 24})
	s.settles(1, 2)
	if most := s.record().Flink.Vertices[1].Most; most != 24 {
		t.Errorf("the new graph allows %d tasks", most)
	}
	fake.RestartJobManager()
	s.says(`runs no job "load"`)
	id = fake.Submit(flinktest.Load{Rates: []int{10}, Parallelism: 3})
	s.settles(1, 3)
	s.want(1, 4)
	s.settles(1, 4)
	if record := s.record(); record.Flink.ID != id || record.Flink.Rival != "" {
		t.Errorf("it follows %+v", record.Flink)
	}
}

func TestAJobThatIsNamedByItsIDFinishesWithIt(t *testing.T) {
	s, _, id := onFake(t, flinktest.Options{}, flinktest.Load{})
	run := s.run(s.spec("job: "+id, ""))
	s.settles(1, 1)
	must(0, s.flink.Cancel(t.Context(), id))(t)
	if record := must(run.wait())(t); record.Phase != raftstore.Finished {
		t.Errorf("it is %s", record.Phase)
	}
}

func TestWhatCannotBeManagedIsRefused(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		keys     string
		load     flinktest.Load
		settings map[string]string
		twins    bool
	}{
		`name one of "load"`:            {keys: "job: lode"},
		"2 jobs are named":              {keys: "job: load", twins: true},
		"takes no checkpoints":          {keys: "job: load", load: flinktest.Load{Checkpoint: -1}},
		"adaptive scheduler":            {keys: "job: load", settings: map[string]string{"jobmanager.scheduler": "default"}},
		"its vertices are events, work": {keys: "job: load, vertices: {other: {parallelism: 2}}"},
	} {
		t.Run(want, func(t *testing.T) {
			s, fake, _ := onFake(t, flinktest.Options{Settings: c.settings}, c.load)
			if c.twins {
				fake.Submit(flinktest.Load{Rates: []int{1}})
			}
			if _, err := s.run(s.spec(c.keys, "")).wait(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
