// Package grouping decides which pipelines run together in a group, and when one leaves it. A cluster's leader
// and tsalps run both follow it. It reads what is Known and returns what to commit; it has no clock and no effects.
//
// Every decision is one raftstore.Batch, which counts as a whole. A lift or a merge then counts together with
// a checkpoint of the group. So no crash leaves a pipeline in two places, or in none.
package grouping

import "github.com/tsalps/tsalps/raftstore"

// Known is what has been committed. A *raftstore.Store is one.
type Known interface {
	Pipeline(name string) (raftstore.Pipeline, bool)
	Member(name string) (*raftstore.Member, bool)
	MembersOf(group string) []*raftstore.Member
	Census(group string) raftstore.Census
	Reading(source string) []raftstore.Pipeline
	Claimants(place string) []raftstore.Share
}

// Terms are what a decision needs beside that.
type Terms struct {
	// NewID gives the ids of new jobs.
	NewID func() string
	// Cores is how many a job has for input that ends.
	Cores int
	// NoLifts says that no member could leave its group, since there are no checkpoints. Steered says that users can send commands.
	NoLifts, Steered bool
}
