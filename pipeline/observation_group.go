package pipeline

import "time"

// GroupObservation is what a group's job tells of its members: the totals, and the few that stand out.
type GroupObservation struct {
	Members, Shapes int
	// SickCount counts the members that have a problem, and Sick lists some of them.
	SickCount int
	Sick      []SickMember
	// Heavy lists those that took the most time in the last few seconds, the heaviest first.
	Heavy []HeavyMember
}

// SickMember is a member with a problem.
type SickMember struct {
	Number uint64
	Name   string
	Cause  string
	Since  time.Time
	// Failed says that it does not run, and that waiting will not help.
	Failed bool
	// Stays says that it was to be lifted out of its group, and cannot be.
	Stays bool
}

// HeavyMember is a member that takes much of its group's time.
type HeavyMember struct {
	Number uint64
	Name   string
	// Share is its part of the time that all members took, and Cores how many it kept busy.
	Share, Cores float64
}

// MemberFigures is what one member of a group has done, as of the last barrier.
type MemberFigures struct {
	// Number is 0 for a member that the job does not have.
	Number uint64
	// Records counts as it would alone, from the member's start.
	Records RecordCounts
	// Busy is the time that it has taken in this attempt.
	Busy time.Duration
	// Task is the place, in the keyed stage's plan, of the task that owns its state.
	Task int
	// Alike counts the members of its shape, itself included.
	Alike int
	// Sick is nil if it is well.
	Sick *SickMember
	// BacklogBytes is the output that waits for its destinations.
	BacklogBytes int64
}
