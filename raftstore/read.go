package raftstore

import (
	"context"
	"slices"
)

// History returns what has been committed for a pipeline of a lone store. It
// waits for the election only if an earlier process left a log.
func (s *Store) History(ctx context.Context, name string) (History, error) {
	if !s.fresh {
		if _, err := s.Lead(ctx); err != nil {
			return History{}, err
		}
	}
	record, _ := s.Pipeline(name)
	return record.History, s.machine.failure()
}

// Pipeline returns the pipeline of a name. Like the other reads, it gives what this node has applied: see Verify.
func (s *Store) Pipeline(name string) (Pipeline, bool) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	record, exists := s.machine.Pipelines[name]
	return record, exists
}

// Empty reports whether the store has no pipelines.
func (s *Store) Empty() bool {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return len(s.machine.Pipelines) == 0
}

// Settings returns the cluster's settings.
func (s *Store) Settings() Settings {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Settings
}

// Freeze returns the latest freeze, which may have ended.
func (s *Store) Freeze() Freeze {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Freeze
}

// Index returns the state's index.
func (s *Store) Index() uint64 {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Index
}

// Worker returns the worker of a name, or the zero one.
func (s *Store) Worker(name string) Worker {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.Workers[name]
}

// Export returns the state at one moment, but for the members of groups. It copies every other pipeline.
func (s *Store) Export() State {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return s.machine.export() // Verify and every write report a state that is unreadable.
}

// Whole is Export with the members.
func (s *Store) Whole() (State, error) {
	whole, err := s.machine.capture()
	if err != nil {
		return State{}, err
	}
	whole.Staged = nil
	return whole.packed()
}

// Reading returns the groups and the other pipelines whose Source has this key, in order of name.
func (s *Store) Reading(source string) (readers []Pipeline) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	for _, reader := range s.machine.readers[source] {
		readers = append(readers, s.machine.Pipelines[reader.Job])
	}
	return readers
}

// Claimants returns the jobs that have a claim to a place, such as a file that they write, in order of name.
func (s *Store) Claimants(place string) []Share {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return slices.Clone(s.machine.claimants[place])
}
