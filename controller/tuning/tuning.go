// Package tuning is "tuning: auto": the shell that lets a search (package search) try configurations of a running
// pipeline (package trial), and hands the ones that it chooses to the pipeline's Advisor.
//
// It sees what status sees, and changes nothing by itself: ALPS makes the decisions, so advice and a freeze hold them back.
package tuning

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// A pipeline is looked at every calmLook, and every closeLook while a trial or a change could harm it.
const calmLook, closeLook = time.Second, 200 * time.Millisecond

// Subject is one revision of a pipeline, and the means to tune it.
type Subject struct {
	// Spec is as its file has it.
	Spec        *pipeline.Spec
	Advisor     Advisor
	Pictures    Pictures
	Environment Environment
	Limits      search.Limits
	// Turns is shared by all pipelines. One holds a place in it for as long as it keeps a recording.
	Turns chan struct{}
	// Tell is given a line for each trial, and for each change that is no decision of ALPS.
	Tell func(string)
}

// Advisor is what tuning needs of a controller.Advisor.
type Advisor interface {
	Tune(scaler.Tuning)
	ShowTuning(*view.Tuning)
	Knowledge() []byte
	KeepKnowledge(ctx context.Context, knowledge []byte) error
}

// Pictures is a directory.Directory.
type Pictures interface {
	Picture(name string) (*view.Picture, error)
}

// Environment is where the trials of one pipeline run. Only Room is called while another call may be under way.
type Environment interface {
	// Room returns how many tasks a trial could have.
	Room(ctx context.Context) int
	// Record returns some of the pipeline's present input.
	Record(ctx context.Context) (*pipeline.Recording, error)
	// Try runs one trial.
	Try(ctx context.Context, recording *pipeline.Recording, configuration trial.Configuration, rate float64) (trial.Outcome, error)
}

// tuner belongs to one goroutine.
type tuner struct {
	Subject
	search *search.Search
	log    view.TuningLog
	// levels is what the search has found, and unsaved says that the store lacks some of what is known.
	levels      []view.Level
	unsaved     bool
	goalMonitor goalMonitor
	trials      trialRunner
}

// Run tunes a pipeline until ctx ends, and returns once nothing is left of its trials.
func Run(ctx context.Context, subject Subject) {
	if !subject.Spec.Endless() {
		const reason = "its input ends, so there is no load to follow: tsalps tune finds its settings beforehand"
		subject.Advisor.ShowTuning(&view.Tuning{State: view.TuningOff, Reason: reason, TuningLog: emptyLog()})
		subject.Tell("tuning is off: " + reason)
		return
	}
	t := &tuner{Subject: subject, goalMonitor: goalMonitor{failedAt: time.Now()}}
	t.trials = newTrialRunner(subject.Environment, subject.Turns)
	defer t.trials.clear()
	t.recall()
	t.levels = levelsOf(t.search.Summary())
	for ctx.Err() == nil {
		t.turn(ctx)
		pause := calmLook
		if t.trials.busy() || t.applied() {
			pause = closeLook
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case ended := <-t.trials.ended:
			t.conclude(ctx, ended)
		}
	}
}

func (t *tuner) applied() bool { return len(t.search.Applied().Tasks) > 0 }

// ceilings has 0 for a stage that is held to nothing but its own bounds.
func (t *tuner) ceilings() []int {
	ceilings := slices.Clone(t.search.Applied().Tasks)
	for i, tasks := range ceilings {
		if tasks >= t.Spec.Sizes(t.Spec.Stages[i]).Max {
			ceilings[i] = 0
		}
	}
	return ceilings
}

// turn takes one look at the pipeline, and does what the search makes of it.
func (t *tuner) turn(ctx context.Context) {
	picture, err := t.Pictures.Picture(t.Spec.Name)
	if err != nil {
		return // It is being edited or deleted, which ends this tuner.
	}
	t.trials.tidy(picture.At)
	situation, known := t.goalMonitor.situation(picture)
	obstacle := obstacleIn(picture)
	switch {
	case obstacle != "":
		t.trials.interrupt(obstacle)
	case t.trials.busy(): // It has its recording, and would never end if each pause of the input cut it short.
	case situation.Load == 0:
		obstacle = "no input arrives"
	default:
		situation.Room, obstacle = t.trials.room(ctx, t.Spec, picture.At)
	}
	// A choice that a freeze held back would later be blamed for what it had no part in.
	if known && (picture.Freeze == nil || situation.Broken) {
		t.step(ctx, situation)
	}
	t.Advisor.Tune(scaler.Tuning{Settings: t.search.Applied().Settings, Ceilings: t.ceilings(), Reason: t.log.LastChange})
	t.Advisor.ShowTuning(t.report(obstacle, situation.Room))
	if t.unsaved {
		t.unsaved = t.Advisor.KeepKnowledge(ctx, t.knowledge()) != nil
	}
}

func (t *tuner) step(ctx context.Context, situation search.Situation) {
	before := t.search.Applied()
	advice := t.search.Step(situation)
	if change := advice.Change; change != nil {
		t.log.LastChange, t.unsaved = change.Reason, true
		if change.Configuration.Settings == before.Settings { // ALPS tells of a change of settings.
			t.Tell("tuning changes its ceilings: " + change.Reason)
		}
		switch {
		case t.applied():
			t.log.Changes++
		case situation.Broken:
			t.log.Undone++
		}
	}
	if next := advice.Trial; next != nil && !t.trials.begin(ctx, *next) {
		t.search.Abandon(*next)
	}
}

// conclude takes in a trial that has ended.
func (t *tuner) conclude(ctx context.Context, ended result) {
	if t.trials.finish(ended, time.Now()); ctx.Err() != nil {
		return
	}
	if ended.err == nil {
		t.search.Learn(ended.Trial, ended.outcome)
		t.levels = levelsOf(t.search.Summary())
	} else {
		t.search.Abandon(ended.Trial)
	}
	t.note(ended)
	t.unsaved = true
}
