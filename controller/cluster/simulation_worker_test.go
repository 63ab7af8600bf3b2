package cluster

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/transport"
	"github.com/tsalps/tsalps/transport/roll"
)

// simulatedWorker fences orders with the real roll.Follower. Its jobs have no records, only checkpoints.
type simulatedWorker struct {
	*simulation
	process
	registered transport.Worker
	roll       *roll.Follower[*simulatedJob]
	pinged     time.Time
}

// startWorker starts the next process of the worker in a place, at its old address or at a new one.
func (s *simulation) startWorker(place int) {
	w := &simulatedWorker{simulation: s, process: s.newProcess("w" + strconv.Itoa(place+1))}
	w.registered = transport.Worker{
		Name: w.name, Address: w.name + ":" + strconv.Itoa(s.random.IntN(2)), Rack: w.name, Slots: s.slots, Cores: 1,
		Incarnation: s.unique(),
	}
	w.roll = roll.NewFollower[*simulatedJob](w.registered.Incarnation)
	s.workers[place], s.addresses[w.registered.Address] = w, w
	s.say(w.name, "starts at %s", w.registered.Address)
	s.Go(w.register)
}

func (w *simulatedWorker) register() {
	for ; !w.dead(); w.WaitOn(w.alive, nil, time.Second) {
		if time.Since(w.pinged) < time.Second {
			continue
		}
		if answer, _ := toLeader(w.alive, w, "registration", (*leader).register, w.registered); answer.Refusal != "" {
			w.say(w.name, "ends, as %s", answer.Refusal)
			w.kill()
		}
	}
}

func (w *simulatedWorker) ping(heartbeat transport.Roll) (transport.Presence, error) {
	before := w.roll.Index()
	if taken, _ := w.roll.Hear(heartbeat); taken {
		w.pinged = time.Now()
		w.roll.Sweep()
	}
	if w.roll.Index() < before {
		w.violate("%s goes back to an earlier roll", w.name)
	}
	return transport.Presence{Worker: w.registered, Heard: w.roll.Index()}, nil
}

func (w *simulatedWorker) assign(assignment transport.Assignment) (none transport.Empty, err error) {
	if w.bug.assignment != nil {
		w.bug.assignment(&assignment)
	}
	earlier := w.roll.Latest(assignment.Pipeline)
	j := &simulatedJob{simulatedWorker: w, Assignment: assignment, report: transport.Report{State: transport.Starting}}
	if !w.roll.Assign(&assignment, j) {
		return none, nil
	}
	j.wanted, j.abandon = context.WithCancel(w.alive)
	j.orders, j.done, j.members = make(chan struct{}, 1), make(chan struct{}), map[uint64]transport.Member{}
	w.checkStart(j)
	w.Go(func() {
		if earlier != nil {
			earlier.abandon()
			w.WaitOn(context.Background(), earlier.done, seeded.Forever)
		}
		j.report.State = j.run()
		w.say(w.name, "has attempt %d of %s %s", j.Attempt, j.Definition.Name, j.report.State)
		close(j.done)
	})
	return none, nil
}

func (w *simulatedWorker) observe(id transport.Job) (transport.Report, error) {
	j := w.roll.Leading(id)
	if j == nil {
		return transport.Report{State: transport.Unknown}, nil
	}
	report := j.report
	if report.State != transport.Running {
		return report, nil
	}
	report.Observation = pipeline.Observation{At: time.Now(), Interval: 2 * time.Second, Epoch: j.Plan.Epoch, Settled: j.settled}
	for _, stage := range j.Plan.Stages {
		observed := pipeline.StageObservation{Name: stage.Name, Tasks: make([]pipeline.TaskObservation, stage.Parallelism)}
		if !w.healed && w.oneIn(8) {
			observed.Tasks[0].Busy = time.Second // Otherwise it is soon idle, and gives up its slots.
		}
		report.Observation.Stages = append(report.Observation.Stages, observed)
	}
	if report.Observation.Stages[0].Source = new(pipeline.SourceObservation); j.Group {
		report.Observation.Group = &pipeline.GroupObservation{Members: len(j.members)}
	}
	return report, nil
}

// order has a running job take a change.
func (w *simulatedWorker) order(id transport.Job, change func(*simulatedJob)) (none transport.Empty, err error) {
	j := w.roll.Leading(id)
	if j == nil || j.report.State != transport.Running {
		return none, errors.New("it is not running here")
	}
	change(j)
	threads.Wake(j.orders)
	return none, nil
}

func (w *simulatedWorker) apply(replan transport.Replan) (transport.Empty, error) {
	return w.order(replan.Job, func(j *simulatedJob) {
		if replan.Plan.Epoch > j.Plan.Epoch && !w.bug.deafToPlans {
			w.checkPlan(j, replan.Plan)
			j.Plan, j.Addresses = replan.Plan, replan.Addresses
		}
	})
}

func (w *simulatedWorker) suspend(order transport.Suspension) (none transport.Empty, err error) {
	if j := w.roll.Leading(order.Job()); j != nil {
		j.suspended = true
		threads.Wake(j.orders)
	}
	return none, nil
}

func (w *simulatedWorker) refresh(id transport.Job) (revision uint64, err error) {
	_, err = w.order(id, func(j *simulatedJob) { j.outdated, revision = true, j.report.Table })
	return revision, err
}

func (w *simulatedWorker) merge(merger transport.Merger) (transport.Empty, error) {
	return w.order(merger.Older, func(j *simulatedJob) { j.younger = w.roll.Leading(merger.Younger) })
}

func (*simulatedWorker) figures(asked transport.Inquiry) ([]pipeline.MemberFigures, error) {
	return make([]pipeline.MemberFigures, len(asked.Members)), nil
}

// simulatedJob is an attempt on its lead. Its Assignment has the latest plan, and the last checkpoint that it knows to count.
type simulatedJob struct {
	*simulatedWorker
	transport.Assignment
	wanted       context.Context
	abandon      context.CancelFunc
	orders, done chan struct{}
	report       transport.Report
	settled      uint64
	suspended    bool
	// crew has the processes that hold its state.
	crew []*simulatedWorker

	// The rest is for a group.
	members  map[uint64]transport.Member
	outdated bool
	younger  *simulatedJob
}

// Dismiss implements roll.Job.
func (j *simulatedJob) Dismiss() {
	j.checkDismissal(j)
	j.abandon()
}

// Ended implements roll.Job.
func (j *simulatedJob) Ended() bool {
	return j.report.State != transport.Starting && j.report.State != transport.Running
}

func (j *simulatedJob) run() transport.JobState {
	j.say(j.name, "starts attempt %d of %s from checkpoint %d", j.Attempt, j.Definition.Name, j.From.Number)
	if j.WaitOn(j.wanted, nil, j.upTo(100*time.Millisecond)); j.Group && !j.readTable() {
		return transport.Interrupted
	}
	for j.wanted.Err() == nil && j.reachCrew() {
		j.report.State = transport.Running
		ordered := j.WaitOn(j.wanted, j.orders, time.Second)
		last, finished := j.suspended, !j.healed && !j.Group && j.oneIn(40)
		switch {
		case !j.healed && j.oneIn(40):
			j.report.Problem = "its input is gone"
			return transport.Failed
		case j.outdated && !j.readTable(), (last || finished || !ordered || j.Group) && !j.checkpoint():
			return transport.Interrupted
		case finished:
			return transport.Finished
		case last:
			return transport.Suspended
		}
	}
	return transport.Interrupted
}

// reachCrew moves the state to the workers of the plan, and reports whether those and the earlier ones are all there.
func (j *simulatedJob) reachCrew() bool {
	var next []*simulatedWorker
	for _, stage := range j.Plan.Stages {
		for _, name := range stage.Workers {
			next = append(next, j.addresses[j.Addresses[name]])
		}
	}
	for _, w := range slices.Concat(j.crew, next) {
		if w == nil { // The leader has forgotten it.
			return false
		}
		if w != j.simulatedWorker && (w.dead() || j.cut(&w.process) || j.cut(&j.process)) {
			j.report.Problem, j.report.Unreachable = "cannot reach "+w.name, w.name
			return false
		}
	}
	j.crew, j.settled = next, j.Plan.Epoch
	return true
}

// insist makes a call until it is answered, and reports false if the job is abandoned first.
func insist[Request, Answer any](
	j *simulatedJob, what string, handle func(*leader, context.Context, Request) (Answer, error), request Request,
) (answer Answer, answered bool) {
	for ; j.wanted.Err() == nil; j.WaitOn(j.wanted, nil, retryPause+j.upTo(j.Lag)) {
		if answer, err := toLeader(j.wanted, j.simulatedWorker, what, handle, request); err == nil {
			return answer, true
		}
	}
	return answer, false
}

func (j *simulatedJob) readTable() bool {
	j.outdated = false
	page, answered := insist(j, "read of a table", (*leader).readTable, transport.TableCursor{Job: j.Job, After: j.report.Table})
	if !answered || page.Stale {
		return answered && j.report.State == transport.Running
	}
	for _, member := range page.Members {
		j.members[member.Number] = member
	}
	for _, number := range page.Removed {
		delete(j.members, number)
	}
	j.report.Table = page.Revision
	return true
}

// checkpoint reports whether the next one counts, after which a real job would publish its output.
func (j *simulatedJob) checkpoint() bool {
	next := pipeline.Checkpoint{Number: j.From.Number + 1, Attempt: j.Attempt, Checksum: j.unique()}
	j.parents[next.Checksum] = j.From.Checksum
	commitment := transport.Commitment{Job: j.Job, Checkpoint: next, Table: j.report.Table, Lifted: map[uint64]pipeline.Checkpoint{}}
	for _, member := range inOrder(j.members) {
		if member.LiftTo != "" {
			commitment.Lifted[member.Number] = pipeline.Checkpoint{Number: 1, Attempt: j.Attempt, Checksum: j.unique()}
			delete(j.members, member.Number)
		}
	}
	if younger := j.younger; younger != nil && younger.report.State == transport.Running {
		commitment.Absorbed, j.younger = younger.Job, nil
		defer younger.abandon()
	}
	if j.bug.commitment != nil {
		j.bug.commitment(j.simulation, &commitment)
	}
	verdict, answered := insist(j, "commit", (*leader).commit, commitment)
	if !answered || verdict.Stale {
		return false
	}
	j.From = next
	j.checkPublication(j)
	return true
}
