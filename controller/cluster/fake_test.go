package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// fakeWorker speaks the workers' protocol for one pipeline, and does as its script says.
type fakeWorker struct {
	node *transport.Node
	self transport.Worker

	mutex sync.Mutex
	script
}

type script struct {
	// frozen has it answer nothing, deaf ignore Apply and Suspend, and slow never settle a change of plan.
	frozen, deaf, slow bool
	// cutOff names a worker that it cannot reach.
	cutOff string
	// arrivals is the number of records in each observation. Each takes count a millisecond.
	arrivals int64
	// backlog waits at the source. It grows or shrinks by what the tasks leave of the arrivals, if it is set.
	backlog int64
	// troubles, warnings and watermark are reported as they are, and mute has it fail to report at all.
	troubles  []pipeline.Trouble
	warnings  []string
	watermark *pipeline.Watermark
	mute      bool
	// group and table are reported as they are too.
	group *pipeline.GroupObservation
	table uint64
	// checkpoints is too.
	checkpoints *pipeline.CheckpointObservation
	// observed counts the observations, and applied the changes of plan that it was sent.
	observed, applied int
	// heard is the index that it claims to know, and roll the last heartbeat.
	heard uint64
	roll  transport.Roll

	job     transport.Assignment
	report  transport.Report
	settled uint64
}

func (w *world) addWorker(name string, slots int) *fakeWorker {
	f, answer := w.startWorker(name, slots)
	if w.workers[name] = f; answer.Refusal != "" {
		w.Fatal(answer.Refusal)
	}
	return f
}

func (w *world) startWorker(name string, slots int) (f *fakeWorker, answer transport.Cluster) {
	f = &fakeWorker{node: w.listen()}
	f.self = transport.Worker{Name: name, Address: f.node.Address(), Rack: name, Slots: slots, Cores: 2, Incarnation: rand.Uint64()}
	handle(f, transport.Ping, func(heartbeat transport.Roll) transport.Presence {
		f.roll = heartbeat
		presence := transport.Presence{Worker: f.self, Watches: true, Heard: f.heard}
		if f.backlog > 0 {
			presence.Urgent = []transport.Job{f.job.Job}
		}
		return presence
	})
	transport.Handle(f.node, transport.Observe, func(ctx context.Context, job transport.Job) (transport.Report, error) {
		if f.read().mute {
			return transport.Report{}, errors.New("no measurements")
		}
		return answerWhenThawed(ctx, f, f.observe, job), nil
	})
	handle(f, transport.Start, func(job transport.Assignment) (none transport.Empty) {
		if job.Attempt > f.job.Attempt || job.Pipeline != f.job.Pipeline {
			f.job, f.settled, f.report = job, job.Plan.Epoch, transport.Report{State: transport.Running}
		}
		return none
	})
	handle(f, transport.Apply, func(replan transport.Replan) (none transport.Empty) {
		if f.applied++; !f.deaf {
			f.job.Plan = replan.Plan
		}
		return none
	})
	handle(f, transport.Suspend, func(transport.Suspension) (none transport.Empty) {
		if !f.deaf {
			f.report.State = transport.Suspended
		}
		return none
	})
	w.eventually(name+" is answered", func() bool {
		var err error
		answer, err = transport.Register.Do(w.Context(), f.node, w.servers[len(w.servers)-1].node.Address(), f.self)
		return err == nil
	})
	return f, answer
}

func handle[Request, Answer any](f *fakeWorker, call transport.Call[Request, Answer], answer func(Request) Answer) {
	transport.Handle(f.node, call, func(ctx context.Context, request Request) (Answer, error) {
		return answerWhenThawed(ctx, f, answer, request), nil
	})
}

func answerWhenThawed[Request, Answer any](
	ctx context.Context, f *fakeWorker, answer func(Request) Answer, request Request,
) Answer {
	for f.read().frozen && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return answer(request)
}

func (f *fakeWorker) set(change func(*script)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change(&f.script)
}

func (f *fakeWorker) read() script {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.script
}

func (f *fakeWorker) observe(job transport.Job) transport.Report {
	plan := f.job.Plan
	switch {
	case job != f.job.Job:
		return transport.Report{State: transport.Unknown}
	case f.report.State != transport.Running:
		return f.report
	case fleet.TasksByWorker(plan.Stages)[f.cutOff] > 0 && f.cutOff != "":
		return transport.Report{State: transport.Interrupted, Problem: "cannot reach " + f.cutOff, Unreachable: f.cutOff}
	case !f.slow:
		f.settled = plan.Epoch
	}
	const interval = 100 * time.Millisecond
	readers, counters := int64(plan.Stages[0].Parallelism), int64(plan.Stages[1].Parallelism)
	each := min((f.arrivals+f.backlog)/counters, 100)
	if f.observed++; f.backlog > 0 {
		f.backlog += f.arrivals - each*counters
	}
	counter := pipeline.TaskObservation{Records: each, Busy: time.Duration(each) * time.Millisecond}
	return transport.Report{State: transport.Running, Warnings: f.warnings, Table: f.table, Observation: pipeline.Observation{
		At: time.Now(), Troubles: f.troubles, Group: f.group, Checkpoints: f.checkpoints,
		Interval: interval, Epoch: plan.Epoch, Settled: f.settled, Cores: 8, CPU: time.Millisecond,
		Stages: []pipeline.StageObservation{
			{
				Name: plan.Stages[0].Name, Source: &pipeline.SourceObservation{Arrived: f.arrivals, Backlog: f.backlog},
				Tasks: slices.Repeat([]pipeline.TaskObservation{{Records: each * counters / readers, Busy: time.Millisecond}}, int(readers)),
			},
			{
				Name: plan.Stages[1].Name, Received: []int64{each * counters},
				Watermark: f.watermark, Probe: pipeline.Probe{Busy: counter.Busy},
				Tasks: slices.Repeat([]pipeline.TaskObservation{counter}, int(counters)),
			},
		},
	}}
}

// checkpoint writes and commits one as a lead would, and reports whether it counted.
func (w *world) checkpoint(job transport.Job, number uint64) bool {
	name := fmt.Sprintf("%s/manifest-%d", job.Pipeline, number)
	w.check(w.blobs.Put(w.Context(), name, []byte(name)))
	var verdict transport.Verdict
	through := w.servers[len(w.servers)-1].node
	w.eventually("the commit is answered", func() bool {
		var err error
		commitment := transport.Commitment{Job: job, Checkpoint: pipeline.Checkpoint{Number: number, Manifest: name}}
		verdict, err = transport.Commit.Do(w.Context(), through, through.Address(), commitment)
		return err == nil
	})
	return !verdict.Stale
}

// job returns what the lead of p was last told to run.
func (w *world) job() transport.Assignment { return w.workers[w.status().Lead].read().job }
