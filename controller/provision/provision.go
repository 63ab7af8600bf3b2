// Package provision has machines follow tasks.
//
// A Fleet says what is needed and who runs it: our workers, or the TaskManagers of a Flink
// cluster. A Provisioner starts and stops their machines. Between the two a planner, which
// reads no clock and does no I/O, works out how many are wanted and what to do next
// (pool.go, planner.go), and an Autoscaler does it. The planner needs nothing that an earlier one
// knew, so a new leader goes on from what it finds.
package provision

import (
	"context"
	"regexp"
	"time"
)

// Need is what the pipelines have, lack and are forecast to need.
type Need struct {
	Slots int
	Cores float64
	// Apart is how many tasks should lie outside any one rack or zone.
	Apart int
	// Dealt is the widest stage that is to be dealt over all members. It keeps members, and adds none.
	Dealt int
	// Survives says that Slots must be left after the loss of any one member.
	Survives bool
	// Trials come after all that.
	Trials Trials
}

// Trials is what copies of pipelines need. They get members of their own, where they can slow nobody down.
type Trials struct {
	// Running says that some have their room.
	Running bool
	// Slots is what those that wait for room lack, on at least so many Members.
	Slots, Members int
}

// Member is a worker or a TaskManager.
type Member struct {
	// Name is that of its machine. If it is not, Host may be that machine's address.
	Name, Host string
	Zone, Rack string
	Slots      int
	Tasks      int
	Cores      int
	State      State
	// InUse says that it runs anything, even a trial or an idle pipeline, which are not among its Tasks.
	InUse bool
	// Held says why it must not be drained, if it must not.
	Held string
	// Removable says that its machine can be stopped now.
	Removable bool
}

// State says whether a member takes tasks.
type State int

// The states.
const (
	Ready State = iota
	// Spare is drained by an Autoscaler, which may call that off.
	Spare
	// Leaving is drained by a user, or by its own process as that ends.
	Leaving
	Lost
)

// Survey is a fleet at one moment.
type Survey struct {
	Need    Need
	Members []Member
	// Frozen says why the machines must stay as they are, if they must.
	Frozen string
}

// Fleet is the members of one cluster.
type Fleet interface {
	// Survey gives the most that is needed within the horizon.
	Survey(ctx context.Context, horizon time.Duration) (Survey, error)
	// Drain makes a Ready member Spare, and Recall a Spare one Ready.
	Drain(ctx context.Context, name string) error
	Recall(ctx context.Context, name string) error
	// Forget drops a Lost member.
	Forget(ctx context.Context, name string) error
}

// Machine is a process or a pod that has been asked for. It need not exist yet.
type Machine struct {
	Name, Host string
	// Up says that it may have tasks, whether or not the fleet knows it.
	Up bool
	// Ending says that its process has been told to end, and that another will follow.
	Ending bool
	// Took is how long it took to come up, if the provisioner can tell.
	Took time.Duration
	// Problem says why it is not up, if that is known.
	Problem string
}

// Group is all the machines of a provisioner.
type Group struct {
	Machines []Machine
	// Ordered says that only the last ones can be released.
	Ordered bool
	// Names matches those of its machines, the past ones too. It may be nil.
	Names *regexp.Regexp
}

// Provisioner starts and stops machines. Grow and Release act on the group that List returned last.
type Provisioner interface {
	List(ctx context.Context) (Group, error)
	Grow(ctx context.Context, count int) error
	// Release reports false if it has only prepared for that, and must be called again after the next List.
	Release(ctx context.Context, names []string) (bool, error)
}

// Terms is what is known of a provisioner's machines before any has started.
type Terms struct {
	Min, Max int
	// Startup stands until one is measured.
	Startup time.Duration
	// SharedCores says that more machines bring no more cores.
	SharedCores bool
}

// Report says how many members are wanted.
type Report struct {
	// Count includes the members that no provisioner started.
	Count  int    `json:"count"`
	Reason string `json:"reason"`
	// Problem says why they cannot be had, or given back.
	Problem     string `json:"problem,omitempty"`
	Provisioner string `json:"provisioner,omitempty"`
	// Startup is how long a member takes to come, and so how far ahead Count looks.
	Startup float64 `json:"startup_seconds"`
	// Reserve is how many slots the provisioner may still add, or get back from a drain.
	Reserve int `json:"-"`
}
