package raftstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/transport"
)

// mostCommitments is how many checkpoints share one entry of the log.
const mostCommitments = 512

// commitQueue gathers the checkpoints that come while an entry of earlier ones is being written.
type commitQueue struct {
	// writing is held for each entry, and mutex for open.
	writing, mutex sync.Mutex
	open           *sharedEntry
}

// sharedEntry is written by the caller that opened it. Its err is set before written is closed.
type sharedEntry struct {
	commitments []transport.Commitment
	written     chan struct{}
	err         error
}

// refusals answers an entry of checkpoints, with nil for each that counts.
type refusals []error

func (r refusals) Error() string { return fmt.Sprint([]error(r)) }

// CommitCheckpoint makes a checkpoint count, with the lifts and the merge that come with it.
// It is idempotent, and gives ErrStale for any attempt but the live one.
func (s *Store) CommitCheckpoint(ctx context.Context, commitment transport.Commitment) error {
	commitment.Checkpoint.Attempt = commitment.Attempt
	entry, place := s.waiting.join(commitment)
	if place == 0 {
		s.waiting.writing.Lock()
		s.waiting.seal(entry)
		// The others count on the entry, whatever becomes of this caller.
		entry.err = s.write(context.WithoutCancel(ctx), command{Kind: checkpoints, Commitments: entry.commitments})
		s.waiting.writing.Unlock()
		close(entry.written)
	}
	<-entry.written
	if each, answered := errors.AsType[refusals](entry.err); answered {
		return each[place]
	}
	return entry.err
}

func (q *commitQueue) join(commitment transport.Commitment) (entry *sharedEntry, place int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.open == nil || len(q.open.commitments) == mostCommitments {
		q.open = &sharedEntry{written: make(chan struct{})}
	}
	q.open.commitments = append(q.open.commitments, commitment)
	return q.open, len(q.open.commitments) - 1
}

func (q *commitQueue) seal(entry *sharedEntry) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.open == entry {
		q.open = nil
	}
}

func (m *machine) checkpointAll(commitments []transport.Commitment) refusals {
	each := make(refusals, len(commitments))
	for i := range commitments {
		each[i] = m.checkpoint(&commitments[i])
	}
	return each
}

// attempt returns the pipeline of a job, and whether that is its live attempt.
func (m *machine) attempt(job transport.Job) (Pipeline, bool) {
	name, exists := m.names[job.Pipeline]
	record := m.Pipelines[name]
	return record, exists && record.Live() && job.Attempt == record.Attempt
}

func (m *machine) checkpoint(c *transport.Commitment) error {
	record, current := m.attempt(transport.Job{Pipeline: c.Pipeline, Attempt: c.Checkpoint.Attempt})
	if current && c.Checkpoint.Number <= record.Checkpoint.Number {
		return nil
	}
	younger, absorbs := m.attempt(c.Absorbed)
	absorbs = absorbs && younger.Group && younger.Source == record.Source && younger.ID != record.ID
	if !current || c.Absorbed.Pipeline != "" && !absorbs || m.liftsUnasked(c) {
		return fmt.Errorf("attempt %d: %w", c.Checkpoint.Attempt, ErrStale)
	}
	name := m.names[c.Pipeline]
	record.Checkpoint = c.Checkpoint
	m.Pipelines[name] = record
	if table := m.groups[name]; table != nil {
		table.forgetRemovals(c.Table)
	}
	if absorbs {
		m.merge(younger, name, c.RejectPieces)
	}
	for _, number := range slices.Sorted(maps.Keys(c.Lifted)) {
		if member := m.numbered[number]; member != nil && member.Group == name {
			m.lift(member, c)
		}
	}
	return nil
}

// liftsUnasked reports whether a checkpoint lets go of a member whose lift has been called off, and whose state would be lost.
func (m *machine) liftsUnasked(c *transport.Commitment) bool {
	for number := range c.Lifted {
		if member := m.numbered[number]; member != nil && member.Successor == nil {
			return true
		}
	}
	return false
}

// lift puts a member's successor in its place. Its attempts come after the group's, which has written its first blobs.
func (m *machine) lift(member *Member, c *transport.Commitment) {
	record, with, first := *member.Successor, &c.Checkpoint, c.Lifted[member.Number]
	if record.Stays = member.StaysUntil(c.Pipeline, c.RejectPieces); record.Stays != nil {
		record.AsMember = new(member.Definition)
	}
	record.Version, record.Attempt, record.Checkpoint = 1, max(with.Attempt, first.Attempt), first
	record.Wanted, record.Decisions = member.Wanted, slices.Clone(record.Decisions)
	for i := range record.Decisions {
		record.Decisions[i].At = with.At
	}
	m.Moves++
	m.remove(member)
	m.set(member.Name(), record.Ended(Pending, ""))
}

// merge moves the members of a group to an older one, with the removals that its job may not have seen.
func (m *machine) merge(younger Pipeline, older string, rejectPieces int) {
	var moving []*Member
	m.table(younger.Definition.Name).changes.Ascend(func(member *Member) bool {
		moving = append(moving, member)
		return true
	})
	for _, member := range moving {
		if member.Wanted != WantDeleted {
			m.leave(member)
		}
		moved := *member
		moved.Group, moved.Held = older, false
		moved.Stays = member.staysOnMerging(&younger, m.Pipelines[older].ID, rejectPieces)
		m.admit(&moved)
	}
	record := m.Pipelines[older]
	record.Decisions = recent(record.Decisions, []Decision{{
		At: record.Checkpoint.At, Epoch: record.Plan.Epoch, Action: "merge",
		Reason: younger.Definition.Name + " has caught up, and its pipelines run here from now on",
	}})
	m.Pipelines[older] = record
	m.Moves++
	younger.Version++
	m.set(younger.Definition.Name, younger.Deleting())
}

// Moving returns the names of the jobs that a checkpoint would change: its group's, that of the
// group that it takes in, and those of the members that it lifts out.
func (s *Store) Moving(commitment transport.Commitment) (names []string) {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	for _, id := range []string{commitment.Pipeline, commitment.Absorbed.Pipeline} {
		if name, exists := s.machine.names[id]; exists && id != "" {
			names = append(names, name)
		}
	}
	for number := range commitment.Lifted {
		if member := s.machine.numbered[number]; member != nil {
			names = append(names, member.Name())
		}
	}
	return names
}
