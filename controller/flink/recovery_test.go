package flink

import (
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const unreachable = "TaskManager with id a is no longer reachable."

func (s *scene) latest() observed {
	s.Helper()
	s.observes(1)
	seen := s.seen()
	return seen[len(seen)-1]
}

func TestAFailureIsToldFromARescale(t *testing.T) {
	s, fake, id := onFake(t, flinktest.Options{TaskManagers: 2, Slots: 4}, flinktest.Load{})
	s.run(s.spec("job: load", ""))
	s.want(1, 3)
	s.settles(1, 3)
	if seen := s.latest(); seen.Failover.Last != (pipeline.Outage{}) || seen.Failover.Slots != 4 {
		t.Errorf("after a rescale it saw %+v", seen.Failover)
	}
	for _, cause := range []string{unreachable, "/ by zero"} {
		before := s.latest().Failover.Last
		fake.Fail(id, cause)
		s.eventually("the failure is seen", func() bool { return s.latest().Failover.Last != before })
		if seen := s.latest(); seen.Failover.Last.Lost != (cause == unreachable) || seen.Restore.Bytes == 0 {
			t.Errorf("%q was seen as %+v, with %+v", cause, seen.Failover.Last, seen.Restore)
		}
	}
}

func TestTheTimeOfALoss(t *testing.T) {
	t.Parallel()
	const s = time.Second
	noticed := time.Unix(1000, 0)
	byPeer := rest.Failure{At: noticed.Add(-17 * s), Cause: "Connection unexpectedly closed by remote task manager 'a'."}
	for name, c := range map[string]struct {
		cause               string
		interval, lastAlive time.Duration
		earlier             []rest.Failure
		want                time.Duration
	}{
		"by heartbeats":            {cause: unreachable, interval: time.Hour, lastAlive: time.Minute, want: 15 * s},
		"between two checkpoints":  {cause: unreachable, interval: 2 * s, lastAlive: 19 * s, want: 18 * s},
		"after a late checkpoint":  {cause: unreachable, interval: time.Hour, lastAlive: 12 * s, want: 11 * s},
		"long after a checkpoint":  {cause: unreachable, interval: s, lastAlive: time.Minute, want: 20 * s},
		"silent":                   {cause: "Heartbeat of TaskManager with id a timed out.", interval: time.Hour, want: 45 * s},
		"first noticed by another": {cause: unreachable, earlier: []rest.Failure{byPeer}, want: 17 * s},
	} {
		w := &RecoveryMonitor{kept: c.interval, failover: rest.Settings{}.Failover()}
		w.checkpoints.Latest.Ended = noticed.Add(-c.lastAlive)
		got := w.outageOf(append([]rest.Failure{{At: noticed, Cause: c.cause}}, c.earlier...), noticed.Add(2*s))
		if got != (pipeline.Outage{At: noticed.Add(-c.want), Detect: c.want, Start: 2 * s, Lost: true}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAShorterIntervalIsKeptWithNoRestart(t *testing.T) {
	s, _, _ := onFake(t, flinktest.Options{}, flinktest.Load{Checkpoint: time.Hour})
	s.run(s.spec("job: load", "settings: {checkpoint: 100ms}"))
	s.eventually("checkpoints are observed", func() bool {
		return len(slices.DeleteFunc(s.seen(), func(o observed) bool { return o.Checkpoints.Count == 0 })) >= 3
	})
	if seen := s.latest().Checkpoints; seen.Longest != time.Hour || seen.Bytes == 0 || s.rescales() > 0 {
		t.Errorf("observed %+v after %v", seen, s.proxy.Mutations())
	}
}

func TestChironShortensTheIntervalToMeetTheGoal(t *testing.T) {
	load := flinktest.Load{Rates: []int{500}, Cost: time.Millisecond, Checkpoint: time.Hour}
	s, _, _ := onFake(t, flinktest.Options{TaskManagers: 2, Settings: map[string]string{"heartbeat.interval": "100 ms"}}, load)
	s.alps = true
	s.run(s.spec("job: load", "goals: {recovery: 3s}"))
	s.eventually("the plan has an interval", func() bool { return s.record().Plan.Settings.Checkpoint > 0 })
	if interval := s.record().Plan.Settings.Checkpoint; interval >= time.Minute {
		t.Errorf("the interval is %v:\n%s", interval, s.log())
	}
}

func TestNoCheckpointIsAskedForInVain(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string]string{
		"with advice":            "advise: true\nsettings: {checkpoint: 100ms}",
		"with a longer interval": "settings: {checkpoint: 1h}",
		"with no input":          "goals: {recovery: 1s}",
		"under a freeze":         "settings: {checkpoint: 100ms}",
	} {
		t.Run(name, func(t *testing.T) {
			load := flinktest.Load{Checkpoint: time.Hour}
			if name == "with no input" {
				load.Rates = []int{0}
			}
			s, _, _ := onFake(t, flinktest.Options{}, load)
			s.frozen = name == "under a freeze"
			s.run(s.spec("job: load", lines))
			if s.observes(8); len(s.proxy.Mutations()) > 0 {
				t.Errorf("it sent %v", s.proxy.Mutations())
			}
		})
	}
}
