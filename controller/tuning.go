package controller

import (
	"context"

	"github.com/tsalps/tsalps/controller/view"
)

// selfTuning is what an Advisor holds for package tuning.
type selfTuning struct {
	// knowledge is stored with the policy's memory, and outlasts edits.
	knowledge []byte
	// shown is nil unless the pipeline tunes itself.
	shown *view.Tuning
}

// Knowledge returns what was last given to KeepKnowledge, in this process or an earlier one.
func (a *Advisor) Knowledge() []byte {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.selfTuning.knowledge
}

// KeepKnowledge stores what self-tuning has learnt.
func (a *Advisor) KeepKnowledge(ctx context.Context, knowledge []byte) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mutex.Lock()
	a.selfTuning.knowledge = knowledge
	name, memory := a.spec.Name, a.memory()
	a.mutex.Unlock()
	return a.store(ctx, name, memory)
}

// ShowTuning has pictures and metrics tell how self-tuning stands or, with nil, nothing of it.
func (a *Advisor) ShowTuning(tuning *view.Tuning) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.selfTuning.shown = tuning
}

func (s *scrape) addTuning(tuning *view.Tuning) {
	if tuning == nil {
		return
	}
	for _, end := range []string{view.TrialMet, view.TrialMissed, view.TrialYielded, view.TrialFailed} {
		s.add(s.trials, float64(tuning.Trials[end]), end)
	}
	s.add(s.trialCores, tuning.CoreSeconds)
	s.add(s.undone, float64(tuning.Undone))
	s.add(s.tuning, 1, tuning.State)
	applied := 0.0
	if tuning.Applied != nil {
		applied = 1
	}
	s.add(s.tuned, applied)
}
