package cluster

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/spare"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func trialOf(window time.Duration, tasks ...int) TrialRequest {
	recording := pipeline.Recording{Tracks: []pipeline.Track{{
		Records: 1, Lines: 1, Pieces: []pipeline.Piece{{Text: []byte("{}\n"), Records: 1, Lines: 1}},
	}}}
	return TrialRequest{
		Pipeline: counting("p", "count", "a"), Recording: recording.Encode(), Rate: 100, Window: window,
		Configuration: trial.Configuration{Tasks: tasks},
	}
}

// tried is a request for a trial that is under way.
type tried struct {
	cancel  context.CancelFunc
	done    chan struct{}
	outcome trial.Outcome
	err     error
}

func (w *world) try(asked TrialRequest) *tried {
	ctx, cancel := context.WithCancel(w.Context())
	t, leader := &tried{cancel: cancel, done: make(chan struct{})}, w.leader()
	go func() {
		defer close(t.done)
		t.outcome, t.err = leader.Trial(ctx, asked)
	}()
	return t
}

// awaitCopy returns the assignment of a trial that a worker has been given.
func (w *world) awaitCopy(worker string) (job transport.Assignment) {
	w.Helper()
	w.eventually(worker+" leads a trial", func() bool {
		job = w.workers[worker].read().job
		return spare.IsTrial(job.Pipeline)
	})
	return job
}

// awaitNoTrace waits until no roll lists a trial, and the store has nothing of it.
func (w *world) awaitNoTrace(id string) {
	w.Helper()
	w.eventually("nothing is left of "+id, func() bool {
		_, listed := w.leader().leader.Load().roster.roll.Since(0).Attempts[id]
		return !listed && len(must(w.blobs.List(w.Context(), id))(w)) == 0
	})
}

func TestATrialFailsAloneAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	before := w.run(1)
	empty, interrupted, resume := w.addWorker("w2", 4), make(chan transport.Job), make(chan struct{})
	transport.Handle(empty.node, transport.Interrupt, func(_ context.Context, job transport.Job) (none transport.Empty, _ error) {
		interrupted <- job
		<-resume
		return none, nil
	})
	asked := w.try(trialOf(50*time.Millisecond, 1, 3))
	first := w.awaitCopy("w2")
	if spec := must(first.Definition.Parse())(w); spec.Trial == nil || fleet.TasksByWorker(first.Plan.Stages)["w2"] != 4 {
		t.Fatalf("the copy is %+v", first)
	}
	must(pipeline.DecodeRecording(must(w.blobs.Get(w.Context(), first.Definition.Rehearsal.Blob, nil))(w)))(w)
	if !w.checkpoint(first.Job, 7) || <-interrupted != first.Job {
		t.Fatal("the copy could not commit, or another job was made to fail")
	}
	members, listed := w.members(), must(w.leader().List(w.Context(), view.Query{}))(w)
	if len(members.Trials) != 1 || members.Workers[1].Tasks != 0 || len(listed) != 1 {
		t.Errorf("the members are %+v, and the pipelines %+v", members, listed)
	}
	close(resume)
	if <-asked.done; asked.err != nil || !asked.outcome.Recovered || asked.outcome.Cores != 4 {
		t.Errorf("the outcome is %+v: %v", asked.outcome, asked.err)
	}
	if second := empty.read().job; second.Attempt != 2 || second.From.Number != 7 {
		t.Errorf("it went on as %+v", second)
	}
	w.awaitNoTrace(first.Pipeline)
	if after := w.status(); after.Attempt != before.Attempt || after.Checkpoint != nil || w.checkpoint(first.Job, 8) {
		t.Errorf("the pipeline is now %+v, or the copy can still commit", after)
	}
}

func TestAPipelineTakesATrialsSlotsAsIfTheyWereFree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	asked := w.try(trialOf(time.Hour, 1, 3))
	first := w.awaitCopy("w1")
	if status := w.run(3); status.Tasks != 4 {
		t.Errorf("the pipeline got %d tasks", status.Tasks)
	}
	w.awaitNoTrace(first.Pipeline)
	w.eventually("a worker is wanted for the trial", func() bool {
		select {
		case <-asked.done: // It has run out of patience.
			asked = w.try(trialOf(time.Hour, 1, 3))
		default:
		}
		wanted := w.members().Wanted
		return wanted.Count == 3 && wanted.Reason == "trials need room" // The pipeline wants two, to be apart.
	})
	asked.cancel()
	<-asked.done
	w.await(raftstore.Running, 0)
}

func TestATrialEndsWithItsClientOrItsLeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 1, 4)
	asked := w.try(trialOf(time.Hour, 1, 1))
	first := w.awaitCopy("w1")
	asked.cancel()
	w.awaitNoTrace(first.Pipeline)

	w.workers["w1"].set(func(s *script) { s.job = transport.Assignment{} })
	asked = w.try(trialOf(time.Hour, 1, 1))
	second := w.awaitCopy("w1")
	w.kill(w.leader())
	if <-asked.done; asked.err == nil {
		t.Error("the trial outlived its leader")
	}
	w.awaitNoTrace(second.Pipeline)
}

func TestABadTrialIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	for want, spoil := range map[string]func(*TrialRequest){
		"each of the 2 stages": func(t *TrialRequest) { t.Configuration.Tasks = []int{1} },
		"from 1 to 256":        func(t *TrialRequest) { t.Configuration.Tasks[1] = 0 },
		"outside the bounds":   func(t *TrialRequest) { t.Configuration.Settings.Batch = -1 },
		"the rate":             func(t *TrialRequest) { t.Rate = 0 },
		"the window":           func(t *TrialRequest) { t.Window = -1 },
		"is damaged":           func(t *TrialRequest) { t.Recording = new(pipeline.Recording).Encode() },
		"format":               func(t *TrialRequest) { t.Recording = nil },
		"as its file has it":   func(t *TrialRequest) { t.Pipeline.Group = true },
	} {
		asked := trialOf(0, 1, 1)
		spoil(&asked)
		if _, err := w.leader().Trial(w.Context(), asked); !errors.Is(err, view.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
