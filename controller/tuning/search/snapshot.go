package search

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const snapshotVersion = 1

// kept is the part of a search that outlasts its process.
type kept struct {
	// Clock is the time of the last step.
	Clock    time.Time `json:"clock,omitzero"`
	Evidence evidence  `json:"evidence"`
	Budget   budget    `json:"budget"`
	Changes  changeLog `json:"course"`
}

type snapshot struct {
	Version int `json:"version"`
	kept
}

// Snapshot returns all that Restore needs. Its size is bounded.
func (s *Search) Snapshot() []byte {
	encoded, _ := json.Marshal(snapshot{snapshotVersion, s.kept}) // Its numbers are finite.
	return encoded
}

// Restore replaces what is known. It leaves out whatever does not suit the space, which an edit may have changed.
func (s *Search) Restore(encoded []byte) error {
	var stored snapshot
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return fmt.Errorf("reading what tuning has learnt: %w", err)
	}
	if stored.Version != snapshotVersion {
		return fmt.Errorf("what tuning has learnt is stored in version %d, and this program reads version %d",
			stored.Version, snapshotVersion)
	}
	s.kept, s.pending = stored.kept, nil
	clear(s.levels)
	s.Evidence.Results, s.Budget.Owed = nil, max(s.Budget.Owed, 0)
	for _, r := range stored.Evidence.Results[max(len(stored.Evidence.Results)-mostResults, 0):] {
		if r, usable := newResult(r.Trial, r.Outcome, r.At); usable && s.space.fits(r.Configuration) {
			s.Evidence.Results = append(s.Evidence.Results, r)
		}
	}
	s.Evidence.Breaches = slices.DeleteFunc(s.Evidence.Breaches, func(b breach) bool { return !s.space.fits(b.Configuration) })
	s.Evidence.LatencySamples = slices.DeleteFunc(s.Evidence.LatencySamples, func(seen latencySample) bool {
		return !s.space.fits(seen.Configuration) || !positive(seen.Rate) || seen.State < 0
	})
	if !s.space.allows(s.Applied()) || !positive(s.Changes.InForce.Rate) {
		s.Changes.InForce = Trial{}
	}
	return nil
}
