package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func TestTheGap(t *testing.T) {
	says := func(state transport.JobState) func(*situation) { return func(s *situation) { s.report.State = state } }
	retiring := func(s *situation) { s.record.Retiring = true }
	edited := func(s *situation) { s.record.Revision++ }
	replanned := func(s *situation) { s.record.Plan.Epoch++ }
	lost := func(s *situation) { s.fleet.Workers[1].Lost = true }
	joined := func(s *situation) { s.fleet.Joins++ }
	troubled := func(s *situation) { s.report.Observation.Troubles = make([]pipeline.Trouble, 1) }
	in := func(phase raftstore.Phase) func(*situation) {
		return func(s *situation) { s.record = s.record.Ended(phase, "") }
	}
	for name, c := range map[string]struct {
		changes []func(*situation)
		want    step
	}{
		"all is well":           {nil, stepAdvise},
		"a lead is silent":      {[]func(*situation){says("")}, stepWait},
		"never sent":            {[]func(*situation){says(transport.Unknown)}, stepStart},
		"sent and dropped":      {[]func(*situation){says(transport.Unknown), func(s *situation) { s.started = true }}, stepRecover},
		"retired before sent":   {[]func(*situation){says(transport.Unknown), retiring}, stepRetire},
		"a plan is not sent":    {[]func(*situation){replanned}, stepApply},
		"the next one's plan":   {[]func(*situation){replanned, retiring}, stepSuspend},
		"failed by a loss":      {[]func(*situation){says(transport.Failed), lost}, stepRecover},
		"failed before an edit": {[]func(*situation){says(transport.Failed), retiring, edited}, stepRetire},
		"done before a loss":    {[]func(*situation){says(transport.Finished), lost}, stepFinish},
		"done before a stop":    {[]func(*situation){says(transport.Finished), retiring}, stepFinish},
		"done before an edit":   {[]func(*situation){says(transport.Finished), retiring, edited}, stepRetire},
		"a new process":         {[]func(*situation){func(s *situation) { s.fleet.Workers[1].Incarnation++ }}, stepRecover},
		"a worker is unheard":   {[]func(*situation){func(s *situation) { s.fleet.Workers[1].Heard = false }}, stepWait},
		"a worker drains":       {[]func(*situation){func(s *situation) { s.fleet.Workers[1].Draining = true }}, stepPlace},
		"a worker joins":        {[]func(*situation){joined}, stepPlace},
		"one joins in trouble":  {[]func(*situation){joined, troubled}, stepAdvise},
		"failed for good":       {[]func(*situation){in(raftstore.Failed)}, stepWait},
		"rested":                {[]func(*situation){in(raftstore.Recovering)}, stepLaunch},
		"resting":               {[]func(*situation){in(raftstore.Recovering), func(s *situation) { s.resting = true }}, stepWait},
		"half deleted":          {[]func(*situation){func(s *situation) { s.record.Wanted = raftstore.WantDeleted }}, stepPurge},
	} {
		var s situation
		for _, name := range []string{"a", "b"} {
			worker := fleet.Worker{Worker: transport.Worker{Name: name, Slots: 2}, State: health.State{Heard: true}, Tasks: 1}
			s.fleet.Workers = append(s.fleet.Workers, worker)
		}
		stages := []pipeline.StagePlan{{Parallelism: 2, Workers: []string{"a", "b"}}}
		s.record = transition.Settled(transition.Launched(s.record, stages, s.fleet))
		s.report.State = transport.Running
		s.report.Observation = pipeline.Observation{Epoch: 1, Settled: 1, Stages: make([]pipeline.StageObservation, 1)}
		for _, change := range c.changes {
			change(&s)
		}
		if got := s.gap(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRestsGrowAndAreForgotten(t *testing.T) {
	var s backoff
	var rests []time.Duration
	now := time.Unix(0, 0)
	for _, after := range []time.Duration{0, time.Second, time.Second, time.Hour} {
		now = now.Add(after)
		s.interrupted(now, "lead", "")
		rests = append(rests, s.retryAt.Sub(now))
	}
	if want := []time.Duration{0, firstRest, 2 * firstRest, 0}; !slices.Equal(rests, want) {
		t.Errorf("got %v, want %v", rests, want)
	}
}
