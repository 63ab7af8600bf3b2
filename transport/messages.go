package transport

import "github.com/tsalps/tsalps/pipeline"

// What a worker asks of the servers. Any server answers, for the leader.
const (
	// Register is called at the start, and again whenever the leader has not pinged for a while.
	Register Call[Worker, Cluster] = "server.register"
	// Commit makes a checkpoint count. It is idempotent.
	Commit Call[Commitment, Verdict] = "server.commit"
)

// What the leader asks of a worker. All are idempotent, and all but Ping go to a job's lead.
const (
	Ping Call[Roll, Presence] = "worker.ping"
	// Start returns at once. It aborts any earlier attempt of the pipeline on the
	// workers of the plan, and ignores a Start that is not for a later one.
	Start Call[Assignment, Empty] = "worker.start"
	// Apply changes the plan while records flow. The lead must stay the same.
	Apply Call[Replan, Empty] = "worker.apply"
	// Observe returns what has happened since the last call.
	Observe Call[Job, Report] = "worker.observe"
	// Sample returns some records of a step. It waits a second for the first.
	Sample Call[Sampling, pipeline.Sample] = "worker.sample"
	// Suspend returns at once. The job stops reading, commits a last checkpoint
	// and is then Suspended, so that the next attempt repeats nothing.
	Suspend Call[Suspension, Empty] = "worker.suspend"
	// Interrupt ends the job as the loss of a worker would, with no last checkpoint. It is then Interrupted.
	Interrupt Call[Job, Empty] = "worker.interrupt"
	// Vigil is answered only when the worker closes. So its caller learns at once of the death of the process.
	Vigil Call[Empty, Empty] = "worker.vigil"
)

// Empty is the answer of a call that has none.
type Empty struct{}

// Worker describes a worker process.
type Worker struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Zone    string `json:"zone"`
	Rack    string `json:"rack"`
	Slots   int    `json:"slots"`
	Cores   int    `json:"cores"`
	// Incarnation is new each time the process starts.
	Incarnation uint64 `json:"incarnation"`
}

// Cluster is what a worker needs to know of the servers.
type Cluster struct {
	// Servers holds their addresses.
	Servers []string
	// Refusal, if set, says why the worker may not join, and ends its process.
	Refusal string
}

// Job is one attempt to run a pipeline. Every start, by recovery, edit or a move of the lead, is a new one.
type Job struct {
	// Pipeline is the pipeline's id, which is never used again once it is deleted. It is safe in a file's name.
	Pipeline string
	Attempt  uint64
}

// Suspension names a Job that is to stop. It has that type's fields, by which workers of earlier releases know it.
type Suspension struct {
	Pipeline string
	Attempt  uint64
	// Edit is set if the same worker is to lead this revision next.
	Edit *pipeline.Definition
}

// Job returns the attempt.
func (s Suspension) Job() Job { return Job{Pipeline: s.Pipeline, Attempt: s.Attempt} }

// Roll is the leader's heartbeat.
type Roll struct {
	// Cluster is the leader's id, and Incarnation that of the process which it means. An older leader sends neither.
	Cluster     string
	Incarnation uint64
	// Index rises when the rest changes, and with each new leader. A worker ignores a Roll
	// that is older than one it has seen, and never aborts a job for one older than its Assignment.
	Index   uint64
	Servers []string
	// Attempts has an entry for each pipeline that exists: the attempt that should run, or 0 for none.
	// The worker aborts its part of every other job, and drops what it keeps of pipelines that are gone.
	Attempts map[string]uint64
	// Since, unless 0, is a Presence.Heard of the worker. Attempts then has only what has changed after
	// that, and Gone the pipelines that no longer exist.
	Since uint64
	Gone  []string
}

// Presence is a worker's answer to a heartbeat.
type Presence struct {
	// Worker is zero, like all the rest, if the heartbeat was meant for another.
	Worker Worker
	// Urgent lists the jobs that it leads and that are behind, or not running. Watches says that the list is kept.
	Urgent  []Job
	Watches bool
	// Woken lists those that have had input since they were last seen to have none.
	Woken []Job
	// Heard is the Index of the latest roll that it knows in full.
	Heard uint64
}

// Assignment starts a job.
type Assignment struct {
	Job
	// Index is that of a Roll that lists the attempt.
	Index uint64
	// Incarnation is that of the lead. A later process at its address ignores the assignment. An older leader sends 0.
	Incarnation uint64
	Definition  pipeline.Definition
	Plan        pipeline.Plan
	// Addresses has that of each worker in the plan.
	Addresses map[string]string
	// Store is the URL of the checkpoint store; empty means the servers' disks.
	Store string
	// From is the checkpoint to go on from. The state in it that no step has a use for is dropped.
	From pipeline.Checkpoint
	// Group says that the lead is to read the table of its members first.
	Group bool
}

// Replan changes a job's plan.
type Replan struct {
	Job
	Plan      pipeline.Plan
	Addresses map[string]string
}

// Sampling asks for the records of a step that came after an earlier sample, whose Next is After.
type Sampling struct {
	Job
	Step, After string
	// Member is the number of the one whose step it is, in a group.
	Member uint64
}

// JobState is how a job is doing.
type JobState string

// The states of a job.
const (
	// Unknown is a job that the worker does not lead.
	Unknown JobState = "unknown"
	// Starting lasts until the state is restored and the sources are open.
	Starting JobState = "starting"
	Running  JobState = "running"
	// Finished jobs have read all their input and published all their output.
	Finished  JobState = "finished"
	Suspended JobState = "suspended"
	// Interrupted jobs lost a worker or could not reach their store. Another attempt is likely to work.
	Interrupted JobState = "interrupted"
	// Failed jobs met something that will not pass by itself, such as a missing input or a damaged checkpoint.
	Failed JobState = "failed"
)

// Report is what a job's lead has to say.
type Report struct {
	State JobState
	// Problem says why the job was interrupted or failed or, while it runs, why checkpoints are not being committed.
	Problem string
	// Unreachable names the worker whose loss interrupted the job, if one did.
	Unreachable string
	// Warnings tells of input that was accepted but probably misread, or that a broker lost.
	Warnings []string
	// Observation is set while the job runs. Once it has ended, only its Records are.
	Observation pipeline.Observation
	// Table is the revision of a group's members that is in force.
	Table uint64
}

// Commitment asks for a checkpoint to count.
type Commitment struct {
	Job
	Checkpoint pipeline.Checkpoint

	// The rest is for a group, and counts together with the checkpoint. Table is a revision that the job has put in force.
	Table uint64 `json:",omitempty"`
	// Lifted has, by number, the first checkpoints of the members that have left with this one.
	Lifted map[uint64]pipeline.Checkpoint `json:",omitempty"`
	// Absorbed is the younger group whose members and state this checkpoint has taken in.
	Absorbed Job `json:",omitzero"`
	// RejectPieces counts those in which a group has stored its rejects up to the checkpoint.
	RejectPieces int `json:",omitempty"`
}

// Verdict answers a Commitment.
type Verdict struct {
	// Stale says that the attempt is not the pipeline's current one, so it must end and publish nothing.
	Stale bool
}
