package raftstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// Batch is any number of changes, which count together or not at all.
type Batch struct {
	// Pipelines are stored as by Put, each with only the decisions that are new. Change gives those their time and epoch.
	Pipelines []Pipeline
	// Members take the place of those of their names, whose Changed they must have. One with no Number is given one.
	Members []*Member
	// Removed names members.
	Removed []string
}

// Add adds the changes of another batch.
func (b *Batch) Add(other Batch) {
	b.Pipelines = append(b.Pipelines, other.Pipelines...)
	b.Members = append(b.Members, other.Members...)
	b.Removed = append(b.Removed, other.Removed...)
}

// Empty reports whether the batch changes nothing.
func (b *Batch) Empty() bool { return len(b.Pipelines)+len(b.Members)+len(b.Removed) == 0 }

// Change commits a batch, or gives ErrStale. A large one takes several entries of the log, and counts with the last.
func (s *Store) Change(ctx context.Context, changes Batch) error {
	changes.Pipelines = slices.Clone(changes.Pipelines)
	for i := range changes.Pipelines {
		record := &changes.Pipelines[i]
		if record.Definition.Name == "" {
			return errors.New("a pipeline with no name cannot be stored")
		}
		record.Checkpoint, record.Memory = pipeline.Checkpoint{}, nil
		for d := range record.Decisions {
			record.Decisions[d].At, record.Decisions[d].Epoch = s.Now(), record.Plan.Epoch
		}
	}
	return s.writeInPieces(ctx, command{Kind: batch}, changes)
}

// writeInPieces stages all pieces but the last, which goes with the command.
func (s *Store) writeInPieces(ctx context.Context, last command, changes Batch) error {
	pieces, err := changes.pack()
	if err != nil {
		return err
	}
	s.staging.Lock()
	defer s.staging.Unlock()
	for ; len(pieces) > 1; pieces, last.Place = pieces[1:], last.Place+1 {
		if err := s.write(ctx, command{Kind: stage, Piece: pieces[0], Place: last.Place}); err != nil {
			return err
		}
	}
	if len(pieces) > 0 {
		last.Piece = pieces[0]
	}
	return s.write(ctx, last)
}

// stage keeps a piece. A first one gives up the batch before it, which its writer did not finish.
func (m *machine) stage(c *command) error {
	if c.Place == 0 {
		m.unstage()
	}
	if c.Place != len(m.Staged) {
		return fmt.Errorf("piece %d of a batch: %w", c.Place, ErrStale)
	}
	m.Staged = append(m.Staged, c.Piece)
	m.staged.Add(c.unpacked)
	return nil
}

func (m *machine) unstage() { m.Staged, m.staged = nil, Batch{} }

// finish takes the last piece, and uses all of them.
func (m *machine) finish(c *command, use func(Batch) error) error {
	defer m.unstage()
	if err := m.stage(c); err != nil {
		return err
	}
	return use(m.staged)
}

func (m *machine) change(changes Batch) error {
	if err := m.checkBatch(changes); err != nil {
		return err
	}
	for _, name := range changes.Removed {
		if member, exists := m.member(name); exists {
			m.remove(member)
		}
	}
	for _, record := range changes.Pipelines {
		_ = m.put(record.Definition.Name, record) // It has been checked.
	}
	for _, member := range changes.Members {
		if before, exists := m.member(member.Name()); exists && before.Number != member.Number {
			m.remove(before)
		} else if exists {
			m.leave(before)
		}
		m.admit(member)
	}
	return nil
}

func (m *machine) checkBatch(changes Batch) error {
	for i := range changes.Pipelines {
		if err := m.checkPut(changes.Pipelines[i].Definition.Name, &changes.Pipelines[i]); err != nil {
			return err
		}
	}
	for _, member := range changes.Members {
		before, exists := m.member(member.Name())
		_, taken := m.Pipelines[member.Name()]
		if taken || exists && before.Changed != member.Changed || !exists && member.Changed != 0 {
			return fmt.Errorf("pipeline %q: %w", member.Name(), ErrStale)
		}
	}
	return nil
}

// admit enters a member as the latest change.
func (m *machine) admit(member *Member) {
	m.Clock++
	if member.Changed = m.Clock; member.Number == 0 {
		member.Number = m.Clock
	}
	m.enter(member)
}

// remove leaves word of it for the group's job, unless there is none: the next one reads the whole table.
func (m *machine) remove(member *Member) {
	m.leave(member)
	m.admit(&Member{Group: member.Group, Number: member.Number, Wanted: WantDeleted})
	if group := m.Pipelines[member.Group]; !group.Live() {
		m.groups[member.Group].forgetRemovals(m.Clock)
	}
}
