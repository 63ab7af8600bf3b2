package scaler_test

import (
	"cmp"
	"time"

	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// setCheckpoints has the job take them, under a recovery goal.
func (s *scenario) setCheckpoints(goal string, given settings) {
	w := &s.world
	w.Checkpoints = cmp.Or(w.Checkpoints, &simulator.Checkpoints{
		RowBytes: 32, Stall: time.Millisecond, Work: 2 * time.Millisecond, Store: 10 * time.Millisecond,
		Start: 200 * time.Millisecond, RowRestore: 300e-9,
	})
	truth := w.Checkpoints
	w.Spec.Goals.Recovery = time.Duration(s.number(goal) * float64(time.Second))
	s.set(given, map[string]any{
		"keys": &truth.Keys, "stall": &truth.Stall, "work": &truth.Work, "row-stall": &truth.RowStall, "row-work": &truth.RowWork,
		"start": &truth.Start, "restore": &truth.RowRestore, "every": &w.Spec.Settings.Checkpoint,
	})
}

func (s *scenario) brace() {
	spare := int(s.slots) - pipeline.CountTasks(s.plan.Stages)
	s.alps.Confine(s.plan, nil, spare)
	s.alps.SetReserve(scaler.Reserve{Spare: spare - int(s.loses)})
	s.alps.Freeze(s.frozen)
}

func (s *scenario) fail() {
	if s.world.Flink == nil {
		s.plan.Epoch, s.plan.Stages, s.down = s.plan.Epoch+1, s.alps.Recover(s.plan, 0), true
	}
	s.engine.Fail(s.plan)
}

// kill loses a worker now or at the worst moment, and plays until the pipeline has caught up.
func (s *scenario) kill(when string, given settings) {
	s.set(given, map[string]any{"rate": &s.rate})
	for when == "worst" && s.engine.UntilWorst() > s.tick {
		s.decide(s.step(s.rate, ""))
	}
	s.fail()
	s.say("%s", scaler.Starting(s.plan.Stages).Reason)
	for decision, began := (scaler.Decision{}), s.now; decision.Action != scaler.Recovered && s.now < began+3600; {
		if decision = s.decide(s.step(s.rate, "")); decision.Action != scaler.Keep {
			s.say("%s", decision.Reason)
		}
	}
	all := s.engine.Recoveries()
	s.say("in truth it took %.2fs", all[len(all)-1].Took.Seconds())
}

// recovery prints what ALPS expects of a failure.
func (s *scenario) recovery() {
	r := s.alps.Standing().Numbers.Recovery
	if r == nil {
		s.say("no prediction")
		return
	}
	s.say("expected=%.2fs worst=%.2fs interval=%gs outage=%.2fs", r.Expected, r.Worst, r.Interval, r.Start+r.Restore)
	if r.Unmet != "" {
		s.say("unmet: %s", r.Unmet)
	}
}

// tune gives the last stage a ceiling, unless that is 0.
func (s *scenario) tune(ceiling string, given settings) {
	tuning := scaler.Tuning{Ceilings: make([]int, len(s.plan.Stages))}
	tuning.Ceilings[len(tuning.Ceilings)-1] = int(s.number(ceiling))
	s.set(given, map[string]any{"checkpoint": &tuning.Settings.Checkpoint, "batch": &tuning.Settings.Batch, "why": &tuning.Reason})
	s.alps.Tune(tuning)
}
