package dataplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// supervise does the work of the servers: it starts the next attempt whenever one seems to have ended.
func (s *simulation) supervise() {
	s.servers.Go(s.disturb)
	for number := uint64(1); !s.over; number++ {
		attempt := s.startAttempt(number)
		for ended := false; !ended; {
			s.Wait(time.Minute, attempt.seemsOver)
			ended = attempt.seemsOver() || s.over
		}
		if s.Pause(s.upTo(20 * time.Millisecond)); attempt.job.Finished() {
			s.lossRate = 0
			s.checkOutput()
			s.finished = true
			return
		}
		cause := context.Cause(attempt.job.running)
		if s.note("attempts lost", cause); cause != nil && !isTransient(cause) {
			s.failf("attempt %d failed for good: %v", number, cause)
		}
	}
}

func isTransient(cause error) bool {
	_, interrupted := errors.AsType[*transport.Interruption](cause)
	return interrupted || errors.Is(cause, concluded{}) || errors.Is(cause, errDiskFailed)
}

func (s *simulation) startAttempt(number uint64) *simAttempt {
	lead, id := oneOf(s.random, s.workers...), transport.Job{Pipeline: "p", Attempt: number}
	checkpoints := &Checkpoints{
		Job: id, Store: s.store, From: s.committed, Commit: s.commit,
		CommitGroup: func(ctx context.Context, c transport.Commitment) (bool, error) { return s.commit(ctx, c.Checkpoint) },
		Interval:    oneOf(s.random, 15*time.Millisecond, 50*time.Millisecond, 250*time.Millisecond),
	}
	attempt := &simAttempt{simulation: s, lead: lead, job: newJob(s.twin.spec, lead.host, checkpoints)}
	s.attempt = attempt
	s.note("attempts", fmt.Sprintf("%d, led by %s, from checkpoint %d", number, lead.Name, s.committed.Number))
	plan, table := s.nextPlan(lead.Name), s.table
	lead.Go(func() { attempt.run(plan, table) })
	// Each worker hears of the new attempt in its own time, and until then an earlier one goes on.
	for _, worker := range s.workers {
		worker.Go(func() {
			s.Wait(s.upTo(oneOf(s.random, 10*time.Millisecond, time.Second)), func() bool { return s.over })
			worker.host.Keep(func(job transport.Job, _ uint64) bool { return job.Attempt >= number })
		})
	}
	return attempt
}

func (s *simulation) nextPlan(lead string) pipeline.Plan {
	s.epoch++
	plan, workers := pipeline.Plan{Epoch: s.epoch}, oneOf(s.random, "a", "b", "c", "ab", "bc", "ac", "abc", "abc")
	plan.Settings.Checkpoint, plan.Settings.Batch = oneOf(s.random, 0, 0, 0, 2*time.Second), oneOf(s.random, 0, 1)
	plan.Settings.Memory = s.twin.memory * oneOf[int64](s.random, 0, 0, 1) / 2
	for _, stage := range s.twin.spec.Stages {
		planned := pipeline.StagePlan{Name: stage.Name, Parallelism: 1 + s.random.IntN(3), Partitioning: pipeline.None}
		for range planned.Parallelism {
			planned.Workers = append(planned.Workers, string(workers[s.random.IntN(len(workers))]))
		}
		if stage.Partitioning != pipeline.None {
			planned.Partitioning = oneOf(s.random, pipeline.Hash, pipeline.Hash, pipeline.TSA)
			owners, turn := partitioner.OwnersOf(planned), s.random.IntN(len(partitioner.OwnersOf(planned)))
			planned.Owners = slices.Concat(owners[turn:], owners[:turn])
		}
		plan.Stages = append(plan.Stages, planned)
	}
	plan.Stages[0].Workers[0] = lead
	return plan
}

// commit is what Raft does with a checkpoint.
func (s *simulation) commit(ctx context.Context, pointer pipeline.Checkpoint) (stale bool, err error) {
	err = s.call(ctx, s.servers, "commit", func() error {
		stale = pointer.Attempt != s.attempt.job.id.Attempt && !s.bug.trustsStaleAttempts
		if stale {
			s.note("stale commits", pointer.Manifest)
		} else if pointer.Number > s.committed.Number {
			s.note("checkpoints", pointer.Manifest)
			s.committed, s.needed = pointer, s.store.checkWhole(pointer)
		}
		return nil
	})
	return stale, err
}

// disturb brings the faults, then heals the world, and lets the input end once the last move is over.
func (s *simulation) disturb() {
	faults := 2 + s.random.IntN(5)
	for fault := range faults {
		if s.released = len(s.twin.lines) * (fault + 1) / (faults + 1); s.random.IntN(6) > 0 {
			s.Wait(time.Minute, func() bool { return s.attempt.begun && !s.attempt.seemsOver() || s.over })
		}
		if s.awaitSteps(oneOf(s.random, 40, 300)); s.over {
			return
		}
		if s.table != nil && s.random.IntN(2) == 0 {
			s.amend()
		}
		oneOf(s.random, s.replan, s.replan, s.replan, s.replan, s.replan, s.replan,
			s.crash, s.freeze, s.breakLink, s.suspect, s.suspend, s.stepClock)()
	}
	s.lossRate, s.released = 0, len(s.twin.lines)
	s.tracef("no more faults")
	s.await("the last move is not over", func() bool { return s.attempt.settled() })
	s.inputEnds = true
	s.await("the job has not finished", func() bool { return s.finished })
}

// awaitSteps waits for a random moment. Steps, unlike time, pass mostly while something is under way.
func (s *simulation) awaitSteps(most int) {
	moment := s.Steps + s.random.IntN(most)
	s.Wait(s.upTo(500*time.Millisecond), func() bool { return s.Steps >= moment || s.over })
}

func (s *simulation) await(otherwise string, holds func() bool) {
	held := false
	if s.Wait(healingTime, func() bool { held = holds(); return held || s.over }); !held {
		s.failf("%v after the last fault, %s", healingTime, otherwise)
	}
}

func (s *simulation) replan() {
	attempt, plan := s.attempt, s.nextPlan(s.attempt.lead.Name)
	attempt.ask(func(c *coordinator) { attempt.apply(c, plan) })
}

// crash kills a worker, or its whole machine, which tells nobody. Another soon takes its name.
func (s *simulation) crash() {
	at, noticed := s.random.IntN(len(s.workers)), s.random.IntN(4) > 0
	victim := s.workers[at]
	s.note("crashes", victim.Name)
	for _, link := range s.links {
		if link.from == victim || link.to == victim {
			link.Break(noticed)
		}
	}
	victim.Down, s.workers[at] = true, s.newWorker(victim.Name)
}

func (s *simulation) freeze() {
	victim := oneOf(s.random, s.workers...)
	s.note("freezes", victim.Name)
	if victim.Freeze(s.upTo(oneOf(s.random, time.Second, 8*time.Second))); victim == s.attempt.lead && s.random.IntN(2) == 0 {
		s.suspect()
	}
}

func (s *simulation) breakLink() {
	if len(s.links) > 0 {
		link := oneOf(s.random, s.links[max(len(s.links)-6, 0):]...)
		s.note("broken links", link.from.Name+" to "+link.to.Name)
		link.Break(s.random.IntN(4) > 0)
	}
}

// suspect has the servers take a job for lost that is not.
func (s *simulation) suspect() {
	s.note("false alarms", s.attempt.job.id.Attempt)
	s.attempt.suspected = true
}

func (s *simulation) suspend() {
	if attempt := s.attempt; attempt.begun {
		s.note("suspensions", attempt.job.id.Attempt)
		attempt.lead.Go(attempt.job.Stop)
	}
}

// stepClock sets the wall clock back or forward, or has time pass while no process runs.
func (s *simulation) stepClock() {
	by := s.upTo(oneOf(s.random, time.Second, 10*time.Second, time.Hour))
	s.note("clock steps", by)
	switch s.random.IntN(3) {
	case 0:
		s.skew -= by
	case 1:
		s.skew += by
	default:
		s.StepClock(by)
	}
}
