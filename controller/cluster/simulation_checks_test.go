package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// past is what the checks remember of a schedule.
type past struct {
	// records has the jobs as of the last entry, by id, and gone those that the log has dropped.
	records map[string]*raftstore.Pipeline
	gone    map[string]bool
	// parents has the checkpoint from which each was made, and counted those that the log has had. Both are by checksum.
	parents map[uint64]uint64
	counted map[uint64]bool
	jobs    []*simulatedJob
}

// checkEntry holds the state after an entry of the log to that before it.
func (s *simulation) checkEntry() {
	state, before := s.latest.store.Export(), s.records
	s.records = make(map[string]*raftstore.Pipeline, len(state.Pipelines))
	for _, record := range inOrder(state.Pipelines) {
		s.records[record.ID], s.counted[record.Checkpoint.Checksum] = &record, true
		if s.gone[record.ID] {
			s.violate("%s has come back after it was deleted", record.Definition.Name)
		}
		if was := before[record.ID]; was != nil {
			s.checkChange(was, &record)
			s.checkCheckpoint(was, &record)
			s.checkPlacement(was, &record, &state)
		}
	}
	for id, was := range before {
		if s.gone[id] = s.records[id] == nil; s.gone[id] && was.Wanted != raftstore.WantDeleted && !was.Discarded {
			s.violate("%s has vanished", was.Definition.Name)
		}
	}
	for _, u := range s.users {
		s.checkWishes(u)
	}
}

func (s *simulation) checkChange(was, now *raftstore.Pipeline) {
	name := now.Definition.Name
	switch {
	case now.Attempt < was.Attempt, now.Plan.Epoch < was.Plan.Epoch, now.Revision < was.Revision, now.Settled < was.Settled:
		s.violate("the attempt, an epoch or the revision of %s has gone back", name)
	case now.Plan.Epoch == was.Plan.Epoch && !transition.SameStages(now.Plan.Stages, was.Plan.Stages):
		s.violate("%s has two plans of epoch %d", name, now.Plan.Epoch)
	case now.Attempt == was.Attempt && now.Live() && (now.Lead != was.Lead || now.Crew[now.Lead] != was.Crew[now.Lead]):
		s.violate("attempt %d of %s has a second lead", now.Attempt, name)
	case was.Wanted == raftstore.WantDeleted && (now.Wanted != was.Wanted || now.Live()):
		s.violate("%s has come back while it was deleted", name)
	case now.Attempt > was.Attempt && now.Wanted != raftstore.WantRunning:
		s.violate("%s has a new attempt, but is wanted %s", name, now.Wanted)
	case now.Phase == raftstore.Finished && now.Began != now.Revision:
		s.violate("%s has finished, and has not run its last edit", name)
	case now.Live() && !now.Retiring && (now.Began != now.Revision || now.Wanted != raftstore.WantRunning):
		s.violate("%s is left to run what is no longer wanted", name)
	}
}

// checkCheckpoint demands one line of checkpoints, each made from the one before. That is what has output come exactly once.
func (s *simulation) checkCheckpoint(was, now *raftstore.Pipeline) {
	before, after, name := &was.Checkpoint, &now.Checkpoint, now.Definition.Name
	switch {
	case after.Checksum == before.Checksum, now.Discarded && after.Number == 0:
	case after.Number != before.Number+1 || s.parents[after.Checksum] != before.Checksum:
		s.violate("checkpoint %d of %s is not made from checkpoint %d, which counted before it", after.Number, name, before.Number)
	case !was.Live() || after.Attempt != was.Attempt:
		s.violate("attempt %d of %s has committed, and is not the live one", after.Attempt, name)
	}
}

// checkPlacement holds a new plan to the workers that the log has.
func (s *simulation) checkPlacement(was, now *raftstore.Pipeline, state *raftstore.State) {
	if now.Plan.Epoch == was.Plan.Epoch || !now.Live() || now.Retiring {
		return
	}
	had, taken := fleet.Holdings(*was), tasksTaken(state)
	for name, tasks := range fleet.Holdings(*now) {
		switch worker, grows := state.Workers[name], tasks > had[name]; {
		case now.Crew[name] == 0:
			s.violate("%s has tasks on %s, which is not of its crew", now.Definition.Name, name)
		case grows && worker.Draining:
			s.violate("%s is given tasks while it drains", name)
		case grows && !now.Idle && taken[name] > worker.Slots:
			s.violate("%s is given %d tasks for %d slots", name, taken[name], worker.Slots)
		}
	}
}

func tasksTaken(state *raftstore.State) map[string]int {
	taken := map[string]int{}
	for _, record := range state.Pipelines {
		for name, tasks := range fleet.Holdings(record) {
			if !record.Idle {
				taken[name] += tasks
			}
		}
	}
	return taken
}

func (s *simulation) checkWishes(u *user) {
	if held := wishesIn(s.latest.store, u.name); !u.busy && held != u.granted {
		s.violate("a command on %s that was acknowledged is lost: the log has %#v, not %#v", u.name, held, u.granted)
	}
}

// checkDrained is for a process that users may now stop, unless another has taken its name.
func (s *simulation) checkDrained(w *simulatedWorker) {
	for _, j := range s.jobs {
		if !w.dead() && s.isLive(j) && !j.Ended() && slices.Contains(j.crew, w) {
			s.violate("%s is said to be drained, and has state of %s", w.name, j.Definition.Name)
		}
	}
}

func (s *simulation) checkPurge(id string) {
	if record := s.records[id]; record != nil && record.Wanted != raftstore.WantDeleted && !record.Discarded {
		s.violate("the checkpoints of %s are deleted while it needs them", record.Definition.Name)
	}
}

// checkStart is for a job that is about to open its sources and sinks, where it would be in the way of any other.
func (s *simulation) checkStart(j *simulatedJob) {
	if slices.ContainsFunc(s.jobs, func(other *simulatedJob) bool { return other.Job == j.Job }) && s.isLive(j) {
		s.violate("attempt %d of %s is started a second time, and can commit", j.Attempt, j.Definition.Name)
	}
	if !j.roll.Wanted(j.Job, j.Index) && !s.isLive(j) {
		s.violate("%s starts attempt %d of %s, which it has heard to be over", j.name, j.Attempt, j.Definition.Name)
	}
	s.jobs = append(s.jobs, j)
}

func (s *simulation) isLive(j *simulatedJob) bool {
	record := s.records[j.Pipeline]
	return record != nil && record.Live() && record.Attempt == j.Attempt
}

func (s *simulation) checkPlan(j *simulatedJob, plan pipeline.Plan) {
	if plan.Lead() != j.name {
		s.violate("%s leads %s, and is sent a plan that %s would lead", j.name, j.Definition.Name, plan.Lead())
	}
}

func (s *simulation) checkDismissal(j *simulatedJob) {
	if s.isLive(j) {
		s.violate("%s ends attempt %d of %s, which is the live one", j.name, j.Attempt, j.Definition.Name)
	}
}

func (s *simulation) checkPublication(j *simulatedJob) {
	if !s.counted[j.From.Checksum] {
		s.violate("%s publishes a checkpoint %d of %s that the log never had", j.name, j.From.Number, j.Definition.Name)
	}
}

func (s *simulation) checkReplicas(a, b *raftstore.Store) {
	if one, other := describeReplica(a), describeReplica(b); !bytes.Equal(one, other) {
		s.violate("two replicas differ:\n%s\n%s", one, other)
	}
}

// describeReplica returns all of the state, and what the indexes make of it.
func describeReplica(store *raftstore.Store) []byte {
	state, err := store.Whole()
	all := []any{state, fmt.Sprint(err)}
	for _, record := range inOrder(state.Pipelines) {
		census := store.Census(record.Definition.Name)
		all = append(all, census.Members, census.Stopped, census.Lifting, len(store.Reading(record.Source)))
		for _, place := range record.Claims {
			all = append(all, store.Claimants(place))
		}
	}
	described, _ := json.Marshal(all) // A snapshot encodes the same.
	return described
}

// unsettled says what is not yet as it should be once all faults are healed, or is empty.
func (s *simulation) unsettled() string {
	l := s.latest.controller.leader.Load()
	if s.elected == nil || l == nil {
		return "there is no leader"
	}
	state, free := s.latest.store.Export(), 0
	taken := tasksTaken(&state)
	for _, w := range s.workers {
		known, _ := l.roster.fleet().Find(w.name)
		switch {
		case w.dead() || state.Workers[w.name].Worker != w.registered || !known.Answering():
			return w.name + " has not joined"
		case known.Tasks != taken[w.name]:
			return "the leader miscounts the tasks of " + w.name
		case !known.Draining:
			free += known.Free()
		}
	}
	for _, tasks := range taken {
		if tasks > s.slots && free >= 2 {
			return "a worker has more busy tasks than slots, and others have room"
		}
	}
	for _, j := range s.jobs {
		if !j.Ended() && !s.isLive(j) {
			return fmt.Sprintf("attempt %d of %s runs on", j.Attempt, j.Definition.Name)
		}
	}
	for _, record := range inOrder(state.Pipelines) {
		if lack := s.lackOf(&record, &state, free); lack != "" {
			return record.Definition.Name + " " + lack
		}
	}
	return ""
}

// lackOf says how a job differs from what is wanted of it, if so many free slots would allow that.
func (s *simulation) lackOf(record *raftstore.Pipeline, state *raftstore.State, free int) string {
	switch {
	case record.Wanted == raftstore.WantDeleted || record.Discarded:
		return "is not purged"
	case record.Group && record.Wanted != grouping.Wanted(s.latest.store, record):
		return "does not follow its members"
	case len(record.PinsUntil) > 0 && record.ExpiredPin(s.latest.Now()) != "":
		return "has a pin that has expired"
	case record.Phase == raftstore.Failed, record.Phase == raftstore.Finished,
		record.Phase == raftstore.Stopped && record.Wanted == raftstore.WantStopped,
		record.Phase == raftstore.Pending && !record.Live() && free < len(record.Plan.Stages):
		return ""
	case !record.Live() || !record.AtRest():
		return "is still " + string(record.Phase)
	case transition.LacksTasks(record) && free > 0 && !s.drainsUnder(record, state):
		return "lacks tasks for which there are slots"
	case s.drainsUnder(record, state) && free >= pipeline.CountTasks(record.Plan.Stages):
		return "stays on a worker that drains"
	}
	lead := s.addresses[state.Workers[record.Lead].Address].roll.Leading(record.Job())
	switch {
	case lead == nil || lead.report.State != transport.Running:
		return "does not run on its lead"
	case lead.settled != record.Plan.Epoch || !transition.SameStages(lead.Plan.Stages, record.Plan.Stages):
		return "runs under another plan"
	case lead.Definition.Text != record.Definition.Text:
		return "runs another revision"
	default:
		return s.lackOfGroup(lead, record)
	}
}

func (s *simulation) drainsUnder(record *raftstore.Pipeline, state *raftstore.State) bool {
	return slices.ContainsFunc(s.workers, func(w *simulatedWorker) bool {
		return record.Crew[w.name] != 0 && state.Workers[w.name].Draining
	})
}

func (s *simulation) lackOfGroup(lead *simulatedJob, record *raftstore.Pipeline) string {
	members := s.latest.store.MembersOf(record.Definition.Name)
	for _, member := range members {
		running := lead.members[member.Number]
		if member.Successor != nil || running.Revision != member.Revision ||
			running.Stopped != (member.Wanted == raftstore.WantStopped || member.Held) {
			return "does not run " + member.Name() + " as it is wanted"
		}
	}
	if len(members) != len(lead.members) {
		return "runs members that are gone"
	}
	return ""
}
