package depot

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// Delivery is the way in which a destination keeps its guarantee.
type Delivery uint8

const (
	// Prompt takes rows at once, and at least once. They have arrived when its sink's Commit returns.
	Prompt Delivery = iota
	// Replayed takes rows once a checkpoint holds them. Giving it the same bytes again from the same state does no harm.
	Replayed
	// Staged seals the rows that a checkpoint holds, and shows them when a later one holds its state.
	Staged
	// Gate keeps rows from another destination unless it has been opened lately. It has no sink.
	Gate
)

// Kind is what many destinations have in common.
type Kind struct {
	Delivery Delivery
	// Spelling is equal for destinations that can take each other's rows. Messages says that those are connector.Message.
	Spelling string
	Messages bool
	// Limiter names the destinations that take turns with each other, AtOnce at a time. The empty name never waits.
	Limiter string
	AtOnce  int
	// Exclusive says that only one job can write there. Expected says that the end of a run opens it, even with no rows.
	Exclusive, Expected bool
	// Costly says that an open sink holds descriptors or memory, so it is closed when too many are. Listens has it opened at once.
	Costly, Listens bool
}

// Destination is where one write of a member goes.
type Destination struct {
	*Kind
	// Key names it in checkpoints. Writes with equal keys share one sink.
	Key string
	// Open returns a sink that gives up waiting when ctx is done. An error from either fails
	// the members that write there, unless it is a *connector.Postponement or, under checkpoints, that of a full disk.
	Open func(ctx context.Context, from Opening) (connector.Sink, error)
	// Topic becomes the Address of the write's messages, unless it is empty.
	Topic string
	// Behind is the destination to which a Gate leads.
	Behind *Destination
}

// Opening is the situation of a sink that is opened.
type Opening struct {
	State []byte
	// Continued says that the destination has had rows from these members, so it is to be added to even if there is no State.
	Continued bool
	// Owed is at least the size of the rows that an earlier attempt may have written after State.
	Owed int64
}

// orderer is a sink that lets rows overtake each other, unless it is told otherwise.
type orderer interface{ KeepOrder(keep bool) }
