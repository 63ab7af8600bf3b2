package cluster

import (
	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// situation is what is known of a pipeline: what the log wants, and what the workers say.
type situation struct {
	record raftstore.Pipeline
	fleet  fleet.Fleet
	// report is that of the live attempt's lead. Its State is empty if the lead did not answer.
	report transport.Report
	// started says that the lead has been seen to take the attempt.
	started bool
	// overdue says that the attempt has had its time to suspend.
	overdue bool
	// resting says that the next attempt must wait.
	resting bool
	// joins is that of the fleet on which the pipeline was last placed.
	joins uint64
	// handsOff says that scaling is frozen, or only advised.
	handsOff bool
	// expired names a stage whose pin has had its time.
	expired string
	// idle says that it needs no slots as things are.
	idle bool
	// outdated says that the job of a group lacks some changes to its members.
	outdated bool
}

// step is one thing that brings a pipeline nearer to what is wanted.
type step string

const (
	stepWait    step = "wait"
	stepPurge   step = "purge" // Delete the blobs of a deleted pipeline or a discarded checkpoint.
	stepUnpin   step = "unpin"
	stepLaunch  step = "launch"  // Commit a new attempt.
	stepStart   step = "start"   // Send it to its lead.
	stepApply   step = "apply"   // Send the lead the committed plan.
	stepSettle  step = "settle"  // Commit that the plan is fully in force.
	stepSuspend step = "suspend" // Ask the lead for a last checkpoint.
	stepRetire  step = "retire"  // End an attempt that has made way.
	stepRecover step = "recover" // End an attempt that broke.
	stepFinish  step = "finish"
	stepFail    step = "fail"
	stepPlace   step = "place" // Place the tasks again, for a change among the workers.
	stepAdvise  step = "advise"

	stepToggleIdle step = "toggle idle" // Give up the slots, or take them.
)

// gap returns the next step. It depends on nothing that an earlier leader knew.
func (s *situation) gap() step {
	record, state := &s.record, s.report.State
	switch {
	case record.Wanted == raftstore.WantDeleted, record.Discarded:
		return stepPurge
	case s.expired != "":
		return stepUnpin
	case !record.Live() && !s.resting && (record.Phase == raftstore.Pending || record.Phase == raftstore.Recovering):
		return stepLaunch
	case !record.Live():
		return stepWait
	case state == transport.Finished && record.Began == record.Revision && !s.outdated:
		return stepFinish
	case state == transport.Finished, state == transport.Suspended:
		return stepRetire
	case s.fleet.Missing(record.Crew) != "", state == transport.Interrupted, s.overdue:
		return stepRecover
	case record.Retiring && (state == transport.Unknown || state == transport.Failed):
		return stepRetire
	case state == transport.Failed:
		return stepFail
	case state == transport.Unknown && s.started:
		return stepRecover
	case state == transport.Unknown:
		return stepStart
	case record.Retiring && state != "":
		return stepSuspend
	case state == transport.Running:
		return s.runningGap()
	default:
		return stepWait
	}
}

func (s *situation) runningGap() step {
	record, observation := &s.record, &s.report.Observation
	switch {
	case len(observation.Stages) == 0:
		return stepWait
	case observation.Epoch < record.Plan.Epoch:
		return stepApply
	case record.Phase != raftstore.Running, record.Settled < record.Plan.Epoch && observation.Settled >= record.Plan.Epoch:
		return stepSettle
	case !s.fleet.Answering(record.Crew):
		return stepWait // A plan made now would count on a worker that may be lost, or flee one that is only slow.
	case record.Settled == record.Plan.Epoch && s.idle != record.Idle:
		return stepToggleIdle
	case record.Settled == record.Plan.Epoch && s.misplaced() != "":
		return stepPlace
	default:
		return stepAdvise
	}
}

// misplaced says why the tasks should be placed again, if they should.
func (s *situation) misplaced() string {
	spare := func() int { return s.fleet.OpenTo(s.record).Free() - pipeline.CountTasks(s.record.Plan.Stages) }
	switch leaving := s.fleet.Draining(s.record); {
	case leaving != "" && spare() >= 0:
		return leaving + " is draining"
	case leaving != "":
		return ""
	case s.record.Idle:
		return ""
	case s.fleet.Overbooked(&s.record) != "" && spare() >= 0:
		return s.fleet.Overbooked(&s.record) + " has more busy tasks than slots"
	case transition.LacksTasks(&s.record) && spare() > 0:
		return "there are slots for tasks that it lacked"
	case s.joins != s.fleet.Joins && !s.handsOff && len(s.report.Observation.Troubles) == 0: // Or the move may cost a restart.
		return "a worker joined"
	default:
		return ""
	}
}

// suspension returns the order for a lead whose attempt is to make way.
func (s *situation) suspension() transport.Suspension {
	record := &s.record
	order := transport.Suspension{Pipeline: record.ID, Attempt: record.Attempt}
	lead, _ := s.fleet.Find(record.Lead)
	stays := record.Wanted == raftstore.WantRunning && record.Plan.Lead() == record.Lead && lead.Usable()
	if stays && record.Began != record.Revision {
		order.Edit = &record.Definition
	}
	return order
}
