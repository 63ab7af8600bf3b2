// Package roll tells workers which attempt of each pipeline should run.
//
// The leader keeps a Book, and sends what has changed in it with each heartbeat. Each worker keeps a Follower, which
// ends the jobs that are no longer listed and refuses orders that have been overtaken. Both go by an index, so messages
// may be lost, late or repeated, and may come from a leader that has been deposed.
//
// A Book starts at the index of the Raft log, and counts its leader's commits from there, so it stays behind the next leader's.
// It must not ask the log again: a server that has just been deposed may have its successor's entries by then.
//
// Neither does I/O or reads a clock.
package roll

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/transport"
)

// keptChanges is how far behind a worker may be, and still be told only what has changed.
const keptChanges = 4096

// Entry is what the roll says of one pipeline.
type Entry struct {
	// Job has the attempt that should run, or 0 for none.
	transport.Job
	// Gone says that workers are to keep nothing of the pipeline.
	Gone bool
}

// Book is the leader's roll. It is safe for concurrent use.
type Book struct {
	mutex sync.Mutex
	// index is that of the last change, and attempts is as in a transport.Roll.
	index    uint64
	attempts map[string]uint64
	// changes holds all since the index from, the oldest first.
	changes []change
	from    uint64
}

type change struct {
	index    uint64
	pipeline string
}

// NewBook returns the roll as it is at an index.
func NewBook(index uint64, entries []Entry) *Book {
	b := &Book{index: index, from: index, attempts: map[string]uint64{}}
	for _, entry := range entries {
		if !entry.Gone {
			b.attempts[entry.Pipeline] = entry.Attempt
		}
	}
	return b
}

// Note takes in the entries of one commit, and returns the roll's index after it.
func (b *Book) Note(entries ...Entry) uint64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	index := b.index + 1
	for _, entry := range entries {
		if before, listed := b.attempts[entry.Pipeline]; before == entry.Attempt && listed != entry.Gone {
			continue
		}
		if b.attempts[entry.Pipeline] = entry.Attempt; entry.Gone {
			delete(b.attempts, entry.Pipeline)
		}
		if b.index, b.changes = index, append(b.changes, change{index, entry.Pipeline}); len(b.changes) > keptChanges {
			b.from, b.changes = b.changes[0].index, b.changes[1:]
		}
	}
	return b.index
}

// Index returns that of the last change.
func (b *Book) Index() uint64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.index
}

// Redate follows a commit that has raised the log's index to floor. Every worker is then told all of the roll again.
func (b *Book) Redate(floor uint64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.index = max(b.index+1, floor)
	b.from, b.changes = b.index, nil
}

// Lists reports whether an attempt should run, and returns the index for its assignment.
func (b *Book) Lists(id transport.Job) (index uint64, listed bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.index, b.attempts[id.Pipeline] == id.Attempt
}

// Since returns the roll for a worker that has heard the one of an index, or with 0 none.
func (b *Book) Since(heard uint64) transport.Roll {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if heard < b.from || heard > b.index {
		return transport.Roll{Index: b.index, Attempts: maps.Clone(b.attempts)}
	}
	roll := transport.Roll{Index: b.index, Since: heard, Attempts: map[string]uint64{}}
	first, _ := slices.BinarySearchFunc(b.changes, heard+1, func(c change, at uint64) int { return cmp.Compare(c.index, at) })
	for _, change := range b.changes[first:] {
		if attempt, listed := b.attempts[change.pipeline]; listed {
			roll.Attempts[change.pipeline] = attempt
		} else {
			roll.Gone = append(roll.Gone, change.pipeline)
		}
	}
	return roll
}
