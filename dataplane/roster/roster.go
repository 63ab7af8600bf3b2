// Package roster says where the tasks of a job are, and which of them has the state of each key group.
//
// It is a plan as the engine follows it. The lead works out each roster from the one before, and sends it to all workers.
// Nothing here changes once it is made, so any goroutine may read it.
package roster

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// TaskID names a task for the whole of a job. A task that moves to another worker is a new one.
type TaskID uint32

// Seated returns the workers that have a task, each once.
func (r *Roster) Seated() []string {
	var names []string
	for _, stage := range r.Stages {
		for _, seat := range stage.Everyone() {
			names = append(names, seat.Worker)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Roster says where all the tasks of a job are. A new plan brings a new one.
type Roster struct {
	Lead    string
	Workers map[string]transport.Worker
	// Round is the one in which new tasks start.
	Round uint64
	// Stages has those of the plan, and then those that the engine adds, such as sinks.
	Stages []Seating
	// Settings are those of the plan, beneath the file's.
	Settings pipeline.Settings
}

// HasRetired reports whether any task is yet to be dismissed.
func (r *Roster) HasRetired() bool {
	return slices.ContainsFunc(r.Stages, func(s Seating) bool { return len(s.Retired) > 0 })
}

// WithoutRetired returns the roster that lacks the retired tasks, and the workers that then have none.
func (r *Roster) WithoutRetired() *Roster {
	next := *r
	next.Stages, next.Workers = slices.Clone(r.Stages), map[string]transport.Worker{}
	for i := range next.Stages {
		next.Stages[i].Retired = nil
	}
	for _, name := range next.Seated() {
		next.Workers[name] = r.Workers[name]
	}
	return &next
}
