package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/transport"
)

// restart ends a broken attempt. It first asks who else is lost, so that the next is not placed on them.
func (t *tender) restart(s *situation) error {
	record, accused := s.record, s.report.Unreachable
	if !t.attempt.heardAt.IsZero() && !record.Retiring {
		t.failedAt = t.attempt.brokeAt()
	}
	cause := cmp.Or(s.report.Problem, "its lead no longer runs it")
	lost := s.fleet.missing(record.Crew)
	if silent := t.roster.probe(t.term); lost == "" {
		lost = t.roster.fleet().missing(record.Crew)
		if lost == "" && silent[accused] {
			t.setbacks.shun(accused, time.Now().Add(silence))
		}
	}
	switch {
	case lost != "":
		cause = fmt.Sprintf("worker %s is lost", lost)
	case s.overdue && s.report.State != transport.Interrupted:
		cause = fmt.Sprintf("it made no last checkpoint within %v", suspendTimeout)
	default:
		t.setbacks.interrupted(time.Now(), record.Lead, accused)
	}
	return t.launch(record, record.Ended(raftstore.Recovering, cause), cause)
}

// launch commits next, a pipeline with no live attempt that follows before. If it can, it gives it one in the same commit.
// cause says why the attempt before broke, if it did.
func (t *tender) launch(before, next raftstore.Pipeline, cause string) error {
	return t.exclusively(func() error {
		var decisions []raftstore.Decision
		if cause != "" {
			decisions = append(decisions, raftstore.Decision{Action: "recover", Reason: cause})
		}
		switch {
		case next.Phase == raftstore.Stopped:
			decisions = append(decisions, raftstore.Decision{Action: "stop", Reason: "stopped " + atCheckpoint(next)})
		case time.Now().Before(t.setbacks.retryAt) || t.roster.gathering():
		default:
			var decision raftstore.Decision
			if next, decision = t.nextAttempt(before, next); next.Live() || next.Problem != before.Problem {
				decisions = append(decisions, decision)
			}
		}
		if len(decisions) == 0 && !before.Live() {
			return nil
		}
		return t.put(t.term, next, decisions...)
	})
}

// nextAttempt returns next with a new attempt, or pending with the reason that it can have none.
func (t *tender) nextAttempt(before, next raftstore.Pipeline) (raftstore.Pipeline, raftstore.Decision) {
	open := t.roster.fleet().openTo(before)
	stages := next.Plan.Stages
	spec, err := t.parse(next)
	// An attempt that made way for another lead was placed when that was decided.
	placed := before.Retiring && before.Began == before.Revision && next.Phase == raftstore.Pending &&
		open.holds(stages) && sameStages(stages, asChosen(stages, &next))
	next = t.besideOlder(next, open)
	next.Idle = err == nil && (before.Idle && mayIdle(spec, &next) || t.startsIdle(spec, &next))
	if err = cmp.Or(err, grouping.CheckTurn(t.store, &next)); err == nil && !placed {
		next.Plan.Settings = spec.Settings.Or(next.Plan.Settings)
		stages, err = t.arrangeAround(spec, next, t.catchUpStages(next, open), open)
	}
	if err != nil {
		next.Phase, next.Problem, next.Idle = raftstore.Pending, err.Error(), false
		return next, raftstore.Decision{Action: "wait", Reason: next.Problem}
	}
	if next.Phase == raftstore.Pending {
		next.Problem = ""
	}
	if t.joins = open.joins; t.handsOff(spec) {
		next = owing(next, stages)
	}
	reason := fmt.Sprintf("%s, led by %s, %s", scaler.Starting(stages).Reason, stages[0].Workers[0], atCheckpoint(next))
	if more := pipeline.CountTasks(stages) - pipeline.CountTasks(asChosen(next.Plan.Stages, &next)); more > 0 {
		reason += fmt.Sprintf("; %d of the tasks are for catching up", more)
	}
	reason += describeMoves(next.Plan.Stages, stages)
	if !next.Idle {
		reason += strings.TrimSuffix("; "+t.costWarning(), "; ")
	}
	return launched(next, stages, open), placing(string(scaler.Start), reason, stages)
}

// arrangeAround keeps off the workers that the pipeline shuns or, failing that, off those that could not reach them.
func (t *tender) arrangeAround(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet,
) ([]pipeline.StagePlan, error) {
	for _, avoided := range [][]string{t.setbacks.shunned(time.Now()), {t.setbacks.accuser}} {
		if stages, err := t.arrange(spec, record, wanted, open.without(avoided...)); err == nil {
			return stages, nil
		}
	}
	return t.arrange(spec, record, wanted, open)
}

func atCheckpoint(record raftstore.Pipeline) string {
	if record.Checkpoint.Number == 0 {
		return "at the start of its input"
	}
	return fmt.Sprintf("at checkpoint %d", record.Checkpoint.Number)
}
