package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// room returns the workers that a running pipeline may use. It shuns none that it is on.
func (r *reconciler) room(record raftstore.Pipeline) fleet.Fleet {
	return r.roster.fleet().OpenTo(record).Without(r.avoided(&record)...)
}

func (r *reconciler) avoided(record *raftstore.Pipeline) []string {
	return slices.DeleteFunc(r.backoff.shunned(time.Now()), func(worker string) bool {
		_, needed := record.Crew[worker]
		return needed
	})
}

// advise shows ALPS the observation, and commits what it decides.
// If settles is set, the same commit says that the plan is in force.
func (r *reconciler) advise(s *situation, settles bool) error {
	record := s.record
	spec, advisor, err := r.advisorOf(record)
	if err != nil {
		return err
	}
	spare := s.fleet.Spare(r.avoided(&record))
	advisor.Confine(record.Plan, record.Pins, spare)
	if advisor.SetReserve(s.fleet.Reserve(spec, &record, spare)); !r.failedAt.IsZero() {
		advisor.Resume(time.Since(r.failedAt))
		r.failedAt = time.Time{}
	}
	ruling := advisor.Advise(record.Plan, &s.report.Observation, r.freeze() != nil)
	if !r.attempt.advised && ruling != nil {
		if standing, _ := advisor.Standing(); standing.State == scaler.Blind {
			ruling = nil // That the counters went back with a recovery is no news.
		}
	}
	if r.attempt.advised = true; settles {
		record = transition.Settled(record)
	} else if ruling == nil {
		return nil
	}
	if ruling != nil || !record.Idle {
		r.pace.stir()
	}
	return r.exclusively(func() error {
		next, stands := record, ruling != nil
		if stands && len(ruling.Stages) > 0 {
			if next, stands, err = r.follow(spec, record, ruling); err != nil {
				r.seen.complain(err.Error())
			}
		}
		switch {
		case stands:
			if err = r.put(r.term, next, ruling.Entry); err == nil {
				advisor.Enacted(ruling, next.Plan)
			}
		case settles:
			err = r.put(r.term, record)
		}
		return err
	})
}

// follow returns the pipeline under as much of a change as there are slots for, and amends the ruling
// to match. It reports false if that is none of it, or if a freeze or the doubt of a worker has come meanwhile.
func (r *reconciler) follow(
	spec *pipeline.Spec, record raftstore.Pipeline, ruling *controller.Ruling,
) (raftstore.Pipeline, bool, error) {
	if r.freeze() != nil && ruling.Action != scaler.Checkpoint || !r.roster.fleet().Answering(record.Crew) {
		return record, false, nil
	}
	open, before, had := r.room(record), record.Plan.Stages, record.Plan.Settings
	if record.Plan.Settings = ruling.Next(record.Plan).Settings; ruling.Resizes() {
		record.Owed = nil // ALPS knows better what is needed now.
	} else if record.Plan.Settings.Slots == had.Slots {
		return transition.Replanned(record, before, open), true, nil
	}
	stages, err := r.arrange(spec, record, ruling.Stages, open)
	if err != nil || transition.SameStages(stages, before) && record.Plan.Settings == had {
		return record, false, err
	}
	if lacking := pipeline.CountTasks(ruling.Stages) - pipeline.CountTasks(stages); lacking > 0 {
		ruling.Entry.Reason += fmt.Sprintf("; there are no slots for %s of those", plural.Count(lacking, "task"))
	}
	ruling.Entry = transition.WithMoves(ruling.Entry, before, stages)
	return transition.Replanned(record, stages, open), true, nil
}

// rebalance runs Nirvana for a change among the workers.
func (r *reconciler) rebalance(s *situation) error {
	record := s.record
	spec, err := r.parse(record)
	if err != nil {
		return err
	}
	return r.exclusively(func() error {
		open := r.room(record)
		if open.Free() < pipeline.CountTasks(transition.AsChosen(record.Plan.Stages, &record)) {
			open = r.roster.fleet().OpenTo(record) // What the user asked for comes before the doubt of a worker.
		}
		stages, err := r.arrange(spec, record, record.Plan.Stages, open)
		if err == nil && !transition.SameStages(stages, record.Plan.Stages) {
			decision := transition.Moving("place", s.misplaced(), record.Plan.Stages, stages)
			err = r.put(r.term, transition.Replanned(record, stages, open), decision)
		}
		if err == nil {
			r.joins = open.Joins
		}
		return err
	})
}
