package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// adviseOn makes sure that policy and metrics are for spec, or drops them if that is nil. They outlast a recovery.
func (t *tender) adviseOn(spec *pipeline.Spec) {
	if spec == t.advised {
		return
	}
	if t.advised != nil {
		t.advisor.Forget()
	}
	if t.advised = spec; spec != nil {
		t.policy = scaler.New(spec)
		t.advisor = t.loop.Advisor(spec, t.policy)
	}
}

// room returns the workers that a running pipeline may use. It shuns none that it is on.
func (t *tender) room(record raftstore.Pipeline) fleet {
	shunned := slices.DeleteFunc(t.setbacks.shunned(time.Now()), func(worker string) bool {
		_, needed := record.Crew[worker]
		return needed
	})
	return t.roster.fleet().openTo(record).without(shunned...)
}

// advise shows ALPS the observation, and commits what it decides.
func (t *tender) advise(s *situation) error {
	record := s.record
	spec, err := t.parse(record)
	if err != nil {
		return err
	}
	t.adviseOn(spec)
	t.policy.Confine(record.Plan, record.Pins, max(t.room(record).free()-countTasks(record.Plan.Stages), 0))
	decision := t.advisor.Advise(record.Plan, &s.report.Observation)
	t.seen.wish(wishes(decision))
	// That the counters went back with a recovery is no news.
	first := !t.attempt.advised
	if t.attempt.advised = true; decision.Action == scaler.Keep || first && decision.Action == scaler.Hold {
		return nil
	}
	numbers, err := json.Marshal(decision.Numbers)
	if err != nil {
		return err
	}
	return t.exclusively(func() error {
		if len(decision.Stages) > 0 {
			if record, err = t.follow(spec, record, &decision); err != nil {
				return err
			}
		}
		entry := raftstore.Decision{Action: string(decision.Action), Reason: decision.Reason, Numbers: numbers}
		if err := t.put(t.term, record, entry); err != nil {
			return err
		}
		t.advisor.Enacted(decision)
		return nil
	})
}

// follow returns the pipeline under as much of a decision as there are slots for, and amends the decision to match.
func (t *tender) follow(spec *pipeline.Spec, record raftstore.Pipeline, decision *scaler.Decision) (raftstore.Pipeline, error) {
	open := t.room(record)
	stages, err := t.arrange(spec, record, decision.Stages, open)
	if err != nil {
		return record, err
	}
	if lacking := countTasks(decision.Stages) - countTasks(stages); lacking > 0 {
		decision.Reason += fmt.Sprintf("; there are no slots for %s of those", plural(lacking, "task"))
	}
	decision.Reason += describeChange(record.Plan.Stages, stages)
	decision.Stages = stages
	return replanned(record, stages, open), nil
}

func wishes(decision scaler.Decision) map[string]int {
	wanted := map[string]int{}
	for _, sizing := range decision.Numbers.Stages {
		wanted[sizing.Stage] = sizing.Wanted
	}
	return wanted
}

// rebalance runs Nirvana for a change among the workers.
func (t *tender) rebalance(s *situation) error {
	record := s.record
	spec, err := t.parse(record)
	if err != nil {
		return err
	}
	return t.exclusively(func() error {
		open := t.room(record)
		if open.free() < countTasks(withPins(record.Plan.Stages, record.Pins)) {
			open = t.roster.fleet().openTo(record) // What the user asked for comes before the doubt of a worker.
		}
		stages, err := t.arrange(spec, record, record.Plan.Stages, open)
		if err == nil && !sameStages(stages, record.Plan.Stages) {
			reason := s.misplaced() + describeChange(record.Plan.Stages, stages)
			err = t.put(t.term, replanned(record, stages, open), placing("place", reason, stages))
		}
		if err == nil {
			t.joins = open.joins
		}
		return err
	})
}
