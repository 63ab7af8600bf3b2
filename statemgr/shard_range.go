package statemgr

import "github.com/tsalps/tsalps/pipeline"

const (
	// Shards is how many tables a large store has, each for a run of key groups. They grow, move and
	// are saved one at a time, so that none of these stops a task for long or needs twice the memory.
	Shards = 256
	// coarseShards share a table where throughput matters more than pauses. Checkpoints save as many at a time.
	coarseShards = 4
)

// Range is the shards in [From, To).
type Range struct{ From, To int }

// AllShards returns the range that leaves none out.
func AllShards() Range { return Range{To: Shards} }

// Has reports whether a shard is in the range.
func (r Range) Has(shard int) bool { return r.From <= shard && shard < r.To }

// ShardOf returns the shard of a key group. Its curve makes the last shard twice as
// large as the first, so that they do not all grow at the same moment, and the
// memory that one has outgrown fits another. Checkpoints depend on it.
func ShardOf(group int) int {
	const all = pipeline.KeyGroups
	return Shards * group * (4*all - group) / (3 * all * all)
}
