package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// The time observed between two saves of a memory doubles from firstSave to lastSave.
const firstSave, lastSave = time.Minute, 15 * time.Minute

// memoryState is how a policy's memory stands with the store.
type memoryState struct {
	// unrecalled is a memory that the policy has yet to take in, and damage why the stored one could not be read.
	unrecalled *scaler.Memory
	damage     error
	// unsaved is the time observed since the last save, and patience how long that may get.
	unsaved, patience time.Duration
}

func newMemoryState(stored []byte) memoryState {
	k := memoryState{patience: firstSave}
	if len(stored) > 0 {
		k.unrecalled = new(scaler.Memory)
		if k.damage = k.unrecalled.UnmarshalBinary(stored); k.damage != nil {
			k.unrecalled = nil
		}
	}
	return k
}

// recall has the policy take in its memory, or returns a ruling that tells why it cannot. A long history takes
// tenths of a second, so a new leader's pipelines do it one at a time, and follow their load until their turn comes.
func (a *Advisor) recall() *Ruling {
	k := &a.remembered
	if damage := k.damage; damage != nil {
		k.damage = nil
		return rule(scaler.Decision{Action: scaler.Hold, Reason: "learning afresh, as its memory cannot be read: " + damage.Error()})
	}
	if k.unrecalled != nil && a.alps != nil && a.control.recalling.TryLock() {
		defer a.control.recalling.Unlock()
		a.alps.Recall(*k.unrecalled)
		k.unrecalled = nil
	}
	return nil
}

// memory needs the mutex.
func (a *Advisor) memory() scaler.Memory {
	switch {
	case a.remembered.unrecalled != nil:
		return *a.remembered.unrecalled
	case a.alps != nil:
		return a.alps.Memory()
	default:
		return scaler.Memory{}
	}
}

// History returns the arrivals that the pipeline has seen or been told of, in records a second.
func (a *Advisor) History() trace.Series {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.memory().History()
}

// StoredHistory returns the history that a lone store remembers of a pipeline.
func StoredHistory(ctx context.Context, store *raftstore.Store, name string) (trace.Series, error) {
	if _, err := store.History(ctx, name); err != nil {
		return trace.Series{}, err
	}
	record, exists := store.Pipeline(name)
	if !exists {
		return trace.Series{}, fmt.Errorf("no pipeline %q has run with that directory", name)
	}
	var memory scaler.Memory
	err := memory.UnmarshalBinary(record.Memory)
	return memory.History(), err
}

// Learn adds to the pipeline's history, once that is in the store.
func (a *Advisor) Learn(ctx context.Context, history trace.Series) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mutex.Lock()
	name, memory := a.spec.Name, a.memory().WithHistory(history)
	a.mutex.Unlock()
	if err := a.store(ctx, name, memory); err != nil {
		return err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.remembered.unrecalled = &memory
	return nil
}

// Save stores the policy's memory if that is due. When the pipeline has come to rest, it is due if anything was observed since.
func (a *Advisor) Save(ctx context.Context, atRest bool) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mutex.Lock()
	k := &a.remembered
	if k.unsaved <= 0 || k.unsaved < k.patience && !atRest || !a.spec.Endless() {
		a.mutex.Unlock()
		return nil
	}
	k.unsaved, k.patience = 0, min(2*k.patience, lastSave)
	name, memory := a.spec.Name, a.memory()
	a.mutex.Unlock()
	return a.store(ctx, name, memory)
}

func (a *Advisor) store(ctx context.Context, name string, memory scaler.Memory) error {
	if a.id == "" {
		return nil
	}
	encoded, err := memory.WithKnowledge(a.Knowledge()).MarshalBinary()
	if err == nil {
		err = a.control.store.Remember(ctx, name, a.id, encoded)
	}
	if err != nil {
		return fmt.Errorf("cannot store what has been learnt: %w", err)
	}
	return nil
}
