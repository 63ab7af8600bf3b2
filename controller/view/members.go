package view

import (
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/raftstore"
)

// Members lists the servers and the workers by name.
type Members struct {
	Leader  string         `json:"leader"`
	Servers []ServerStatus `json:"servers"`
	Workers []WorkerStatus `json:"workers"`
	// Wanted is of the workers, and TaskManagers of each Flink cluster that has a provisioner.
	Wanted       provision.Report   `json:"wanted"`
	TaskManagers []provision.Report `json:"taskmanagers,omitempty"`
	// Trials holds those that run or wait. TrialRoom is the most tasks that one could have, with the workers that may be added.
	Trials    []TrialStatus `json:"trials,omitempty"`
	TrialRoom int           `json:"trial_room"`
	// Store is the URL of the checkpoint store; empty means the servers' disks.
	Store  string            `json:"store,omitempty"`
	Freeze *raftstore.Freeze `json:"freeze,omitempty"`
	// Warning names an entry of the cost file that has no effect.
	Warning string `json:"warning,omitempty"`
}

// ServerStatus is a member of the Raft group.
type ServerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// State is "leader", "follower", "joining" (it has no vote yet) or "lost".
	State string `json:"state"`
}

// WorkerStatus is a worker that has registered.
type WorkerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Zone    string `json:"zone"`
	Rack    string `json:"rack"`
	// State is "ready", "draining", "drained" or "lost".
	State string `json:"state"`
	Slots int    `json:"slots"`
	Tasks int    `json:"tasks"`
	Cores int    `json:"cores"`
}

// TrialStatus is a harmless copy of a pipeline. Its tasks are not among a worker's.
type TrialStatus struct {
	Pipeline string   `json:"pipeline"`
	Tasks    int      `json:"tasks"`
	Workers  []string `json:"workers,omitempty"`
	// Waiting says why it has no workers yet.
	Waiting string `json:"waiting,omitempty"`
}
