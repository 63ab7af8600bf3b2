package pipeline

import "time"

// Checkpoint points to a saved moment of a pipeline. It counts once the Raft log has it.
type Checkpoint struct {
	// Number rises by one with each checkpoint of a pipeline, over all its attempts. It is 0 where there is none.
	Number  uint64    `json:"number"`
	Attempt uint64    `json:"attempt"`
	At      time.Time `json:"at"`
	// Manifest is the blob that lists the rest, and Checksum its hash.
	Manifest string `json:"manifest"`
	Checksum uint64 `json:"checksum"`
	// Bytes is the size of all the blobs that it needs, and Written of those that are new in it.
	Bytes   int64        `json:"bytes"`
	Written int64        `json:"written"`
	Records RecordCounts `json:"records"`
}
