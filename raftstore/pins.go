package raftstore

import (
	"maps"
	"time"
)

// Pinned returns the pipeline with a stage pinned to so many tasks, or with 0 to none. A zero until never comes.
func (p *Pipeline) Pinned(stage string, tasks int, until time.Time) Pipeline {
	record := *p
	record.Pins, record.PinsUntil = With(p.Pins, stage, tasks), With(p.PinsUntil, stage, until)
	return record
}

// ExpiredPin returns the first stage by name whose pin has had its time, if there is one.
func (p *Pipeline) ExpiredPin(now time.Time) (first string) {
	for stage, until := range p.PinsUntil {
		if !now.Before(until) && (first == "" || stage < first) {
			first = stage
		}
	}
	return first
}

// With returns a copy of entries in which key has the value, or is missing if that is zero.
// It is how to change the maps of a Pipeline, which are shared.
func With[V comparable](entries map[string]V, key string, value V) map[string]V {
	var zero V
	changed := make(map[string]V, len(entries)+1)
	maps.Copy(changed, entries)
	if changed[key] = value; value == zero {
		delete(changed, key)
	}
	return changed
}
