package view

import (
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/raftstore"
)

// Members lists the servers and the workers by name.
type Members struct {
	Leader       string             `json:"leader"`
	Servers      []ServerStatus     `json:"servers"`
	Workers      []WorkerStatus     `json:"workers"`
	Wanted       provision.Report   `json:"wanted" doc:"How many workers are needed"`
	TaskManagers []provision.Report `json:"taskmanagers,omitempty" doc:"The same for each Flink cluster with a provisioner"`
	Trials       []TrialStatus      `json:"trials,omitempty" doc:"Those that run or wait"`
	TrialRoom    int                `json:"trial_room" doc:"The most tasks for one trial, with workers that may be added"`
	Store        string             `json:"store,omitempty" doc:"The URL of the checkpoint store; absent for the servers' disks"`
	Freeze       *raftstore.Freeze  `json:"freeze,omitempty"`
	Warning      string             `json:"warning,omitempty" doc:"Names an entry of the cost file that has no effect"`
}

// ServerStatus is a member of the Raft group.
type ServerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	State   string `json:"state" doc:"leader, follower, joining (with no vote yet) or lost"`
}

// WorkerStatus is a worker that has registered.
type WorkerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Zone    string `json:"zone"`
	Rack    string `json:"rack"`
	State   string `json:"state" doc:"ready, draining, drained or lost"`
	Slots   int    `json:"slots" doc:"How many tasks it may run"`
	Tasks   int    `json:"tasks"`
	Cores   int    `json:"cores"`
}

// TrialStatus is a harmless copy of a pipeline. Its tasks are not among a worker's.
type TrialStatus struct {
	Pipeline string   `json:"pipeline"`
	Tasks    int      `json:"tasks"`
	Workers  []string `json:"workers,omitempty"`
	Waiting  string   `json:"waiting,omitempty" doc:"Why it has no workers yet"`
}
