package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/transport"
)

// restart ends a broken attempt. It first asks who else is lost, so that the next is not placed on them.
func (r *reconciler) restart(s *situation) error {
	record, accused := s.record, s.report.Unreachable
	if !r.attempt.heardAt.IsZero() && !record.Retiring {
		r.failedAt = r.attempt.brokeAt()
	}
	cause := cmp.Or(s.report.Problem, "its lead no longer runs it")
	lost := s.fleet.Missing(record.Crew)
	if silent := r.roster.probe(r.term); lost == "" {
		lost = r.roster.fleet().Missing(record.Crew)
		if lost == "" && silent[accused] {
			r.backoff.shun(accused, time.Now().Add(health.Silence))
		}
	}
	switch {
	case lost != "":
		cause = fmt.Sprintf("worker %s is lost", lost)
	case s.overdue && s.report.State != transport.Interrupted:
		cause = fmt.Sprintf("it made no last checkpoint within %v", suspendTimeout)
	default:
		r.backoff.interrupted(time.Now(), record.Lead, accused)
	}
	return r.launch(record, record.Ended(raftstore.Recovering, cause), cause)
}

// launch commits next, a pipeline with no live attempt that follows before. If it can, it gives it one in the same commit.
// cause says why the attempt before broke, if it did.
func (r *reconciler) launch(before, next raftstore.Pipeline, cause string) error {
	return r.exclusively(func() error {
		var decisions []raftstore.Decision
		if cause != "" {
			decisions = append(decisions, raftstore.Decision{Action: "recover", Reason: cause})
		}
		switch {
		case next.Phase == raftstore.Stopped:
			decisions = append(decisions, raftstore.Decision{Action: "stop", Reason: "stopped " + atCheckpoint(next)})
		case time.Now().Before(r.backoff.retryAt) || r.roster.gathering():
		default:
			var decision raftstore.Decision
			if next, decision = r.nextAttempt(before, next); next.Live() || next.Problem != before.Problem {
				decisions = append(decisions, decision)
			}
		}
		if len(decisions) == 0 && !before.Live() {
			return nil
		}
		return r.put(r.term, next, decisions...)
	})
}

// nextAttempt returns next with a new attempt, or pending with the reason that it can have none.
func (r *reconciler) nextAttempt(before, next raftstore.Pipeline) (raftstore.Pipeline, raftstore.Decision) {
	open := r.roster.fleet().OpenTo(before)
	stages := next.Plan.Stages
	spec, err := r.parse(next)
	// An attempt that made way for another lead was placed when that was decided.
	placed := before.Retiring && before.Began == before.Revision && next.Phase == raftstore.Pending &&
		open.Holds(stages) && transition.SameStages(stages, transition.AsChosen(stages, &next))
	next = r.besideOlder(next, open)
	next.Idle = err == nil && (before.Idle && mayIdle(spec, &next) || r.startsIdle(spec, &next))
	if err = cmp.Or(err, grouping.CheckTurn(r.store, &next)); err == nil && !placed {
		next.Plan.Settings = spec.Settings.Or(next.Plan.Settings).Or(r.firstSettings(spec, &next))
		stages, err = r.arrangeAround(spec, next, r.catchUpStages(next, open), open)
	}
	if err != nil {
		next.Phase, next.Problem, next.Idle = raftstore.Pending, err.Error(), false
		return next, raftstore.Decision{Action: "wait", Reason: next.Problem}
	}
	if next.Phase == raftstore.Pending {
		next.Problem = ""
	}
	if r.joins = open.Joins; r.handsOff(spec) {
		next = transition.Owing(next, stages)
	}
	reason := fmt.Sprintf("%s, led by %s, %s", scaler.Starting(stages).Reason, stages[0].Workers[0], atCheckpoint(next))
	if more := pipeline.CountTasks(stages) - pipeline.CountTasks(transition.AsChosen(next.Plan.Stages, &next)); more > 0 {
		reason += fmt.Sprintf("; %d of the tasks are for catching up", more)
	}
	reason += transition.DescribeMoves(next.Plan.Stages, stages)
	if !next.Idle {
		reason += strings.TrimSuffix("; "+r.costWarning(), "; ")
	}
	return transition.Launched(next, stages, open), transition.Placing(string(scaler.Start), reason, stages)
}

// arrangeAround keeps off the workers that the pipeline shuns or, failing that, off those that could not reach them.
func (r *reconciler) arrangeAround(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet.Fleet,
) ([]pipeline.StagePlan, error) {
	for _, avoided := range [][]string{r.backoff.shunned(time.Now()), {r.backoff.accuser}} {
		if stages, err := r.arrange(spec, record, wanted, open.Without(avoided...)); err == nil {
			return stages, nil
		}
	}
	return r.arrange(spec, record, wanted, open)
}

func atCheckpoint(record raftstore.Pipeline) string {
	if record.Checkpoint.Number == 0 {
		return "at the start of its input"
	}
	return fmt.Sprintf("at checkpoint %d", record.Checkpoint.Number)
}

// catchUpStages returns those that the next attempt should start on, which after a failure may be larger than the plan's.
// They take no slot that another pipeline needs to start again, and only their part of the rest.
func (r *reconciler) catchUpStages(record raftstore.Pipeline, open fleet.Fleet) []pipeline.StagePlan {
	if r.failedAt.IsZero() {
		return record.Plan.Stages
	}
	left := scaler.Reserve{Cores: open.Cores(), Silence: health.Silence}
	if !record.Idle {
		spare := open.Without(r.backoff.shunned(time.Now())...).Free() - pipeline.CountTasks(record.Plan.Stages)
		others := r.roster.claims(r.name)
		left.Spare = min(spare, max(spare-others.Slots, 0)/(others.Pipelines+1))
	}
	return r.seen.knownAdvisor().Recover(record.Plan, time.Since(r.failedAt), left, r.freeze() != nil)
}
