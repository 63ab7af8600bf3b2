package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// room returns the workers that a running pipeline may use. It shuns none that it is on.
func (t *tender) room(record raftstore.Pipeline) fleet {
	return t.roster.fleet().openTo(record).without(t.avoided(&record)...)
}

func (t *tender) avoided(record *raftstore.Pipeline) []string {
	return slices.DeleteFunc(t.setbacks.shunned(time.Now()), func(worker string) bool {
		_, needed := record.Crew[worker]
		return needed
	})
}

// advise shows ALPS the observation, and commits what it decides.
// If settles is set, the same commit says that the plan is in force.
func (t *tender) advise(s *situation, settles bool) error {
	record := s.record
	spec, advisor, err := t.advisorOf(record)
	if err != nil {
		return err
	}
	spare := s.fleet.spare(t.avoided(&record))
	advisor.Confine(record.Plan, record.Pins, spare)
	if advisor.Brace(s.fleet.reserve(spec, &record, spare)); !t.failedAt.IsZero() {
		advisor.Resume(time.Since(t.failedAt))
		t.failedAt = time.Time{}
	}
	ruling := advisor.Advise(record.Plan, &s.report.Observation, t.freeze() != nil)
	if !t.attempt.advised && ruling != nil {
		if standing, _ := advisor.Standing(); standing.State == scaler.Blind {
			ruling = nil // That the counters went back with a recovery is no news.
		}
	}
	if t.attempt.advised = true; settles {
		record = settled(record)
	} else if ruling == nil {
		return nil
	}
	if ruling != nil || !record.Idle {
		t.tempo.stir()
	}
	return t.exclusively(func() error {
		next, stands := record, ruling != nil
		if stands && len(ruling.Stages) > 0 {
			if next, stands, err = t.follow(spec, record, ruling); err != nil {
				t.seen.complain(err.Error())
			}
		}
		switch {
		case stands:
			if err = t.put(t.term, next, ruling.Entry); err == nil {
				advisor.Enacted(ruling, next.Plan)
			}
		case settles:
			err = t.put(t.term, record)
		}
		return err
	})
}

// follow returns the pipeline under as much of a change as there are slots for, and amends the ruling
// to match. It reports false if that is none of it, or if a freeze or the doubt of a worker has come meanwhile.
func (t *tender) follow(
	spec *pipeline.Spec, record raftstore.Pipeline, ruling *controller.Ruling,
) (raftstore.Pipeline, bool, error) {
	if t.freeze() != nil && ruling.Action != scaler.Checkpoint || !t.roster.fleet().answering(record.Crew) {
		return record, false, nil
	}
	open, before, had := t.room(record), record.Plan.Stages, record.Plan.Settings
	if record.Plan.Settings = ruling.Next(record.Plan).Settings; ruling.Resizes() {
		record.Owed = nil // ALPS knows better what is needed now.
	} else if record.Plan.Settings.Slots == had.Slots {
		return replanned(record, before, open), true, nil
	}
	stages, err := t.arrange(spec, record, ruling.Stages, open)
	if err != nil || sameStages(stages, before) && record.Plan.Settings == had {
		return record, false, err
	}
	if lacking := pipeline.CountTasks(ruling.Stages) - pipeline.CountTasks(stages); lacking > 0 {
		ruling.Entry.Reason += fmt.Sprintf("; there are no slots for %s of those", english.Plural(lacking, "task", ""))
	}
	ruling.Entry = withMoves(ruling.Entry, before, stages)
	return replanned(record, stages, open), true, nil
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
		if open.free() < pipeline.CountTasks(asChosen(record.Plan.Stages, &record)) {
			open = t.roster.fleet().openTo(record) // What the user asked for comes before the doubt of a worker.
		}
		stages, err := t.arrange(spec, record, record.Plan.Stages, open)
		if err == nil && !sameStages(stages, record.Plan.Stages) {
			err = t.put(t.term, replanned(record, stages, open), moving("place", s.misplaced(), record.Plan.Stages, stages))
		}
		if err == nil {
			t.joins = open.joins
		}
		return err
	})
}
