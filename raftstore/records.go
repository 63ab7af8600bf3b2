package raftstore

import (
	"encoding/json"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// Decision is why a pipeline's plan changed, or why it did not.
type Decision struct {
	At time.Time `json:"at"`
	// Epoch is that of the plan in force after the decision.
	Epoch  uint64 `json:"epoch"`
	Action string `json:"action"`
	Reason string `json:"reason"`
	// Sizes holds the tasks that the policy asked for, by stage.
	Sizes map[string]int `json:"sizes,omitempty"`
	// Freed names the workers that it left with no task of the pipeline.
	Freed []string `json:"freed,omitempty"`
	// Numbers is the evidence for it. The store does not look inside.
	Numbers json.RawMessage `json:"numbers,omitempty"`
}

// History is a pipeline's plan and how it came about.
type History struct {
	// Plan is the latest, and has epoch 0 if there is none.
	Plan pipeline.Plan `json:"plan"`
	// Decisions holds the recent ones, the oldest first.
	Decisions []Decision `json:"decisions"`
}

// Wanted is what the user has asked of a pipeline.
type Wanted string

// What can be asked.
const (
	WantRunning Wanted = "running"
	WantStopped Wanted = "stopped"
	WantDeleted Wanted = "deleted"
)

// Phase is how a pipeline is doing.
type Phase string

// The phases.
const (
	Pending    Phase = "pending"
	Running    Phase = "running"
	Recovering Phase = "recovering"
	Stopped    Phase = "stopped"
	Finished   Phase = "finished"
	Failed     Phase = "failed"
)

// Pipeline is all that the store holds of one. Its slices and maps are shared: replace them, never change them.
type Pipeline struct {
	// ID is never used for another pipeline, in any cluster.
	ID string `json:"id"`
	// Version rises with every Put, which compares it first. Checkpoints leave it alone.
	Version    uint64              `json:"version"`
	Definition pipeline.Definition `json:"definition"`
	// Revision counts the definitions that it has had.
	Revision uint64 `json:"revision"`
	Wanted   Wanted `json:"wanted"`
	Phase    Phase  `json:"phase"`
	// Problem says why it is pending, recovering or failed.
	Problem string `json:"problem,omitempty"`

	History
	// Settled is the latest epoch that is known to be fully in force.
	Settled uint64 `json:"settled"`
	// Pins holds the sizes that the user chose, by stage, and Placed the workers, by task.
	Pins   map[string]int    `json:"pins,omitempty"`
	Placed map[string]string `json:"placed,omitempty"`
	// PinsUntil holds the ends of the pins that have one.
	PinsUntil map[string]time.Time `json:"pins_until,omitempty"`
	// Owed holds the sizes that stages lost for want of slots while the controller was not free to scale them.
	Owed map[string]int `json:"owed,omitempty"`
	// Memory is what the pipeline's policy has learnt. The store does not look inside.
	Memory []byte `json:"memory,omitempty"`

	// Attempt is the latest. It is live, and may commit checkpoints, while Lead names its lead worker.
	Attempt uint64 `json:"attempt"`
	Lead    string `json:"lead,omitempty"`
	// Began is the revision that the attempt runs.
	Began uint64 `json:"began,omitempty"`
	// Crew has the incarnation of each worker that the live attempt needs: those of all plans from Settled on.
	Crew map[string]uint64 `json:"crew,omitempty"`
	// Retiring says that the live attempt is to be suspended. Definition and Plan are then those of the next.
	Retiring bool `json:"retiring,omitempty"`

	Checkpoint pipeline.Checkpoint `json:"checkpoint"`
	// Discarded says that the user has given up the checkpoint, and that its blobs are still to be deleted.
	// It is the one state from which the pipeline may take a new ID.
	Discarded bool `json:"discarded,omitempty"`

	Flink FlinkJob `json:"flink,omitzero"`

	// Group says that this is the job of a group, and no pipeline of a user's.
	Group bool `json:"group,omitempty"`
	// Follows names a group whose lead it has to share. A younger group is merged into that one once it has caught up.
	// A pipeline that was lifted out of it goes on reading the input that it spools.
	Follows string `json:"follows,omitempty"`
	// Source is the key of what it reads, if that could be shared. It is empty in the records of formats 1 and 2.
	Source string `json:"source,omitempty"`
	// Claims holds the places that it needs for itself: see Store.Claimants.
	Claims []string `json:"claims,omitempty"`
	// Idle says that the live attempt does so little that it takes no slots.
	Idle bool `json:"idle,omitempty"`
	// Stays has the groups whose rejects it shares from before it was lifted out, and AsMember what it was there.
	Stays    []Stay               `json:"stays,omitempty"`
	AsMember *pipeline.Definition `json:"as_member,omitempty"`
}

// Live reports whether the latest attempt should be running.
func (p *Pipeline) Live() bool { return p.Lead != "" }

// Job returns the latest attempt as workers know it.
func (p *Pipeline) Job() transport.Job { return transport.Job{Pipeline: p.ID, Attempt: p.Attempt} }

// Steady reports whether the pipeline runs, and is not about to be suspended.
func (p *Pipeline) Steady() bool { return p.Live() && p.Phase == Running && !p.Retiring }

// AtRest reports whether the pipeline is not between two states: it is steady and settled, or has no attempt to make.
func (p *Pipeline) AtRest() bool {
	if p.Live() {
		return p.Steady() && p.Settled == p.Plan.Epoch
	}
	return p.Phase != Recovering && (p.Phase != Pending || p.Problem != "")
}

// Small reports whether the pipeline has one task for each stage, and the user has chosen neither sizes nor workers.
func (p *Pipeline) Small() bool {
	return pipeline.CountTasks(p.Plan.Stages) == len(p.Plan.Stages) && len(p.Pins)+len(p.Placed)+len(p.Owed) == 0
}

// Ended returns the pipeline with no live attempt. One that would go on is stopped instead, if that is wanted.
func (p *Pipeline) Ended(phase Phase, problem string) Pipeline {
	record := *p
	record.Lead, record.Crew, record.Retiring, record.Idle = "", nil, false, false
	record.Phase, record.Problem = phase, problem
	if record.Wanted == WantStopped && (phase == Pending || phase == Recovering) {
		record.Phase, record.Problem = Stopped, ""
	}
	return record
}

// Stopping returns the pipeline once the user has asked for it to stop.
func (p *Pipeline) Stopping() Pipeline {
	record := *p
	record.Wanted = WantStopped
	if record.Retiring = record.Live(); record.Live() {
		return record
	}
	return record.Ended(record.Phase, record.Problem)
}

// Deleting returns the pipeline once it is to be purged. Workers drop an attempt that is not live, but Flink has to be told.
func (p *Pipeline) Deleting() Pipeline {
	record := *p
	if record.Wanted, record.Retiring = WantDeleted, true; record.OnFlink() {
		return record
	}
	return record.Ended(Stopped, "")
}

// Worker is a worker as it last registered.
type Worker struct {
	transport.Worker
	// Draining keeps tasks off it, until its process starts again.
	Draining bool `json:"draining,omitempty"`
	// Spare says that it drains because it is not needed, which the controller may call off.
	Spare bool `json:"spare,omitempty"`
}

// Settings hold for the whole cluster.
type Settings struct {
	// Store is the URL of the checkpoint store; empty means the servers' disks.
	Store string `json:"store,omitempty"`
	// Costs is the text of the cost file.
	Costs string `json:"costs,omitempty"`
}

// Freeze keeps the controller from scaling any pipeline. Its zero value is no freeze.
type Freeze struct {
	Since time.Time `json:"since"`
	// Until is zero if it lasts until it is undone.
	Until time.Time `json:"until,omitzero"`
}

// Holds reports whether the freeze is in force.
func (f Freeze) Holds(now time.Time) bool {
	return !f.Since.IsZero() && (f.Until.IsZero() || now.Before(f.Until))
}

// State is all that a store holds.
type State struct {
	Version uint64 `json:"version"`
	// Cluster is an id that no other has. An import leaves it as it is.
	Cluster  string   `json:"cluster,omitempty"`
	Settings Settings `json:"settings"`
	Freeze   Freeze   `json:"freeze,omitzero"`
	// Index rises with every change. See Store.Advance.
	Index uint64 `json:"index"`
	// Pipelines and Workers are by name.
	Pipelines map[string]Pipeline `json:"pipelines"`
	Workers   map[string]Worker   `json:"workers"`
	// Requests holds the latest changes by users, the oldest first. See WithRequest.
	Requests []Request `json:"requests,omitempty"`

	// Clock counts the changes to members, and Moves the lifts and merges.
	Clock uint64 `json:"clock,omitempty"`
	Moves uint64 `json:"moves,omitempty"`
	// Members is set only in a snapshot and by Store.Whole. Staged is the start of a batch that does not count yet.
	Members []Piece `json:"members,omitempty"`
	Staged  []Piece `json:"staged,omitempty"`
}
