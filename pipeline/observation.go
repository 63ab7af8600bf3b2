package pipeline

import (
	"slices"
	"time"
)

// Observation is what an engine measured of one pipeline in one interval.
// Counts and durations cover that interval, unless they say otherwise.
type Observation struct {
	// At is the end of the interval.
	At       time.Time
	Interval time.Duration
	// Epoch is that of the plan in force at the end.
	Epoch uint64
	// Settled is the latest epoch whose state has all reached its owners.
	Settled uint64
	// Cores is how many the engine may use, and CPU how much processor time it used, over all its workers.
	Cores int
	CPU   time.Duration
	// Stages matches Spec.Stages.
	Stages []StageObservation
	// Latency runs from a record's arrival until a sink is handed it or an
	// aggregate has counted it, and for an aggregate's row from when it fell due.
	Latency Latencies
	// Records counts from the start of the run.
	Records RecordCounts
	// Restore is how the present attempt got its state; it is zero if there was none.
	Restore Restore
	// Checkpoints is nil for a job that takes none.
	Checkpoints *CheckpointObservation
	// Failover is nil unless the engine recovers from failures by itself.
	Failover *Failover
	// Restart is what a change of plan costs, as last measured. It is zero on an engine that rescales live.
	Restart Restart
	// Troubles lists what keeps sources and sinks from working at the end.
	Troubles []Trouble
	// Group is nil unless the job is a group's.
	Group *GroupObservation
}

// Restart is the cost of a change of plan on an engine that has to stop for one.
type Restart struct {
	// Startup is the wait for new machines before a growth, during which the old plan runs on.
	Startup time.Duration
	// Pause is the time in which no record is processed.
	Pause time.Duration
}

// Failover is what the loss of a worker would cost before any state is loaded, on an engine that recovers by itself.
type Failover struct {
	// Detect is the time to notice a worker that has died, and Silent one that is cut off. Start then runs until tasks are deployed.
	Detect, Silent, Start time.Duration
	// Slots is how many the job could have without the worker that has most. With 0 it would wait for another.
	Slots int
	// Last is the latest failure, which a change of plan is not. It is zero if there has been none.
	Last Outage
}

// Outage is how a real failure went, until the new tasks were deployed.
type Outage struct {
	At            time.Time
	Detect, Start time.Duration
	// Lost says that it was the loss of a worker. A fault in the job itself needs no detection.
	Lost bool
}

// Trouble is a fault outside the pipeline that a source or a sink is waiting out, such as a broker that is down.
type Trouble struct {
	Step string `json:"step"`
	// Cause is one line for the user, and holds no secret.
	Cause string    `json:"cause"`
	Since time.Time `json:"since"`
}

// Restore is what it took to load a checkpoint.
type Restore struct {
	Rows, Bytes int64
	Took        time.Duration
}

// CheckpointObservation is what checkpoints have cost, and what a failure at the end of the interval would go back to.
type CheckpointObservation struct {
	// Count is how many came to count, and Written the bytes that they put in the store.
	Count   int
	Written int64
	// Stall is how long they held records up, Work the processor time that they
	// took, and Took the time from their cuts until they counted. Each is their sum.
	Stall, Work, Took time.Duration
	// Age is the time since the cut of the latest that counts, and Replay the records that have been read since.
	Age    time.Duration
	Replay int64
	// Rows and Bytes are what a restore of it would load.
	Rows, Bytes int64
	// Longest, unless it is 0, is the interval that the job keeps by itself. A plan can only shorten it.
	Longest time.Duration
}

// RecordCounts accounts for a pipeline's records. Rejected includes Late.
type RecordCounts struct {
	Read     int64 `json:"read"`
	Written  int64 `json:"written"`
	Rejected int64 `json:"rejected"`
	Late     int64 `json:"late"`
}

// Add adds the counts of other.
func (c *RecordCounts) Add(other RecordCounts) {
	*c = RecordCounts{c.Read + other.Read, c.Written + other.Written, c.Rejected + other.Rejected, c.Late + other.Late}
}

// StageObservation is what the tasks of one stage did.
type StageObservation struct {
	Name string
	// Tasks has one entry for each task of the plan in force.
	Tasks []TaskObservation
	// Received counts the records that each of Stage.From sent here, after any combiner.
	Received []int64
	// ReceivedBytes is the size of those records.
	ReceivedBytes []int64
	// Probe is the processor's part in a sample of the tasks' busy time.
	Probe Probe
	// Source is set for a stage that starts with a Read, and Keys for a keyed stage.
	Source *SourceObservation
	Keys   *KeyObservation
	// KeyGroups is how many a keyed stage's tasks divide evenly among them, on an engine that has no table of owners.
	// Otherwise it is 0.
	KeyGroups int
	// MostTasks is how many tasks there are slots for, on an engine that has been refused more. Otherwise it is 0.
	MostTasks int
	// SlotGroup, unless empty, names the stages whose tasks share slots, so that they take as many as the widest has tasks.
	SlotGroup string
	// Watermark is set for a stage that waits for event time on endless input.
	Watermark *Watermark
}

// Probe tells work that computes from work that waits. Busy leaves out the wait for a core. It is zero if no work was sampled.
type Probe struct{ Busy, CPU time.Duration }

// Watermark is how far event time has come for a stage.
type Watermark struct {
	// At is zero until every source has shown a time.
	At time.Time `json:"at,omitzero"`
	// HeldBy names the source and the partition that are furthest behind, in words for the user.
	HeldBy string `json:"held_by"`
}

// TaskObservation is what one task did. Work is counted when a batch is done,
// which takes milliseconds unless one record takes longer or the output is stuck.
type TaskObservation struct {
	// Records and Bytes are the input that it finished.
	Records, Bytes int64
	// Busy is the time spent working on that input, and Blocked the time spent
	// waiting for room in the next stage or for a sink.
	Busy, Blocked time.Duration
	// Merged counts the rows of split or moved keys that it merged, and
	// Upkeep the time spent on those, on handing them over and on writing results.
	Merged int64
	Upkeep time.Duration
	// Queued is the number of records in its mailbox at the end.
	Queued int64
	// StateRows is the number of keys and windows that it held at the last barrier.
	StateRows int64
	// StateBytes is the memory that its state and journal take, and SpilledBytes what they take on disk.
	StateBytes, SpilledBytes int64
}

// SourceObservation is the demand at a source.
type SourceObservation struct {
	// Arrived counts the records that became available, however few were read.
	// It is 0 for input that is all there from the start.
	Arrived int64
	// Backlog is the number of records that wait unread at the end. For files it is an estimate.
	Backlog int64
	// Stalled is the part of Backlog that lies in partitions that are not being read.
	// Held is the part of that which could be, but waits for other input to catch up in event time.
	Stalled, Held int64
	// Partitions is how many there are, on an engine whose tasks each read whole partitions. Otherwise it is 0.
	Partitions int
	// Unknown is set when the source can tell neither, as with a pipe.
	Unknown bool
}

// KeyObservation describes the keys sent to a stage, from a sample of them.
type KeyObservation struct {
	// Sample holds the key group of each sampled record. It is empty when nothing was sent.
	Sample []uint16
	// Hot lists the commonest keys of late, the commonest first.
	Hot []HotKey
}

// HotKey is a key with a large share of a stage's records.
type HotKey struct {
	Hash uint64
	// Label is the key as the user would read it. It is the user's text: quote it.
	Label string
	// Share is its fraction of the records.
	Share float64
	// Replicas counts the tasks that were seen to take them of late.
	Replicas int
}

// Silent reports whether no input came in the interval, none waits, and nothing is in trouble.
func (o *Observation) Silent() bool {
	return len(o.Troubles) == 0 && !slices.ContainsFunc(o.Stages, func(stage StageObservation) bool {
		return stage.Source != nil && (stage.Source.Unknown || stage.Source.Arrived+stage.Source.Backlog > 0) ||
			slices.ContainsFunc(stage.Tasks, func(task TaskObservation) bool { return task.Records+task.Queued > 0 })
	})
}
