package raftstore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

const (
	// keptDecisions is how many of a pipeline's decisions the state remembers.
	keptDecisions = 100
	// Changes of the checkpoint interval follow the load all day, so only keptRoutine of them may take the place of others.
	keptRoutine = 10
)

// The ways in which the state refuses a command.
var (
	// ErrStale refuses a change that was made without knowing the latest plan, attempt or version.
	ErrStale = errors.New("a later change has been committed")
	// ErrNotEmpty refuses an import.
	ErrNotEmpty = errors.New("the cluster already has pipelines")
)

// kind says what a command does.
type kind string

const (
	decide       kind = ""
	put          kind = "put"
	remove       kind = "remove"
	checkpoint   kind = "checkpoint"
	putWorker    kind = "put-worker"
	removeWorker kind = "remove-worker"
	configure    kind = "configure"
	advance      kind = "advance"
	importAll    kind = "import"
	remember     kind = "remember"
	freeze       kind = "freeze"
	stage        kind = "stage"
	batch        kind = "batch"
	checkpoints  kind = "checkpoints"
)

// command is one entry of the log. To apply it a second time changes nothing, though it may be refused.
type command struct {
	Version uint64 `json:"version"`
	Kind    kind   `json:"kind,omitempty"`
	// Name is that of a pipeline or a worker, and ID that of a pipeline or, for an advance, of the cluster if it has none.
	Name     string   `json:"pipeline,omitempty"`
	ID       string   `json:"id,omitempty"`
	Decision Decision `json:"decision,omitzero"`
	// Stages and PlanSettings are the new plan. Stages is empty if the plan stays.
	Stages       []pipeline.StagePlan `json:"stages,omitempty"`
	PlanSettings pipeline.Settings    `json:"plan_settings,omitzero"`
	Record       Pipeline             `json:"record,omitzero"`
	Checkpoint   pipeline.Checkpoint  `json:"checkpoint,omitzero"`
	Worker       Worker               `json:"worker,omitzero"`
	Settings     Settings             `json:"settings,omitzero"`
	Pipelines    map[string]Pipeline  `json:"pipelines,omitempty"`
	Memory       []byte               `json:"memory,omitempty"`
	Freeze       Freeze               `json:"freeze,omitzero"`
	// Floor is the least index, or for an import the least attempt, from here on.
	Floor uint64 `json:"floor,omitempty"`
	// Clock is that of the state which is imported.
	Clock uint64 `json:"clock,omitempty"`
	// Request is set for a change that a user asked for.
	Request Request `json:"request,omitzero"`
	// Piece is one of a batch or an import, and Place counts those before it. unpacked is what it holds.
	Piece    Piece `json:"piece,omitempty"`
	Place    int   `json:"place,omitempty"`
	unpacked Batch
	// Commitments are answered one by one.
	Commitments []transport.Commitment `json:"commitments,omitempty"`
}

func (m *machine) execute(c *command) error {
	switch c.Kind {
	case decide:
		return m.decide(c.Name, c.Decision, c.Stages, c.PlanSettings)
	case put:
		return m.put(c.Name, c.Record)
	case remove:
		if name, ok := m.names[c.ID]; ok {
			m.drop(name)
		}
	case checkpoint:
		return m.checkpoint(&transport.Commitment{Job: transport.Job{Pipeline: c.ID}, Checkpoint: c.Checkpoint})
	case checkpoints:
		return m.checkpointAll(c.Commitments)
	case stage:
		return m.stage(c)
	case batch:
		return m.finish(c, m.change)
	case putWorker:
		m.Workers[c.Worker.Name] = c.Worker
	case removeWorker:
		delete(m.Workers, c.Name)
	case configure:
		m.Settings = c.Settings
	case advance:
		m.Cluster, m.Index = cmp.Or(m.Cluster, c.ID), max(m.Index, c.Floor)
		m.unstage()
	case importAll:
		return m.finish(c, func(all Batch) error {
			m.Clock = max(m.Clock, c.Clock)
			return m.importAll(append(all.Pipelines, slices.Collect(maps.Values(c.Pipelines))...), all.Members, c.Floor)
		})
	case remember:
		return m.remember(c.Name, c.ID, c.Memory)
	case freeze:
		m.Freeze = c.Freeze
	}
	return nil
}

func (m *machine) remember(name, id string, memory []byte) error {
	record, exists := m.Pipelines[name]
	if !exists || record.ID != id {
		return fmt.Errorf("the memory of pipeline %q: %w", name, ErrStale)
	}
	record.Memory = memory
	m.Pipelines[name] = record
	return nil
}

func (m *machine) decide(name string, decision Decision, stages []pipeline.StagePlan, settings pipeline.Settings) error {
	record := m.Pipelines[name]
	if decision.Epoch < record.Plan.Epoch || decision.Epoch == record.Plan.Epoch && len(stages) > 0 {
		return fmt.Errorf("epoch %d of pipeline %q: %w", decision.Epoch, name, ErrStale)
	}
	if len(stages) > 0 {
		record.Plan = pipeline.Plan{Epoch: decision.Epoch, Stages: stages, Settings: settings}
	}
	record.Decisions = recent(record.Decisions, []Decision{decision})
	record.Version++
	m.Pipelines[name] = record
	return nil
}

func (m *machine) put(name string, record Pipeline) error {
	if err := m.checkPut(name, &record); err != nil {
		return err
	}
	before := m.Pipelines[name]
	record.Version++
	record.Decisions = recent(before.Decisions, record.Decisions)
	if record.Memory = before.Memory; !record.Discarded {
		record.Checkpoint = before.Checkpoint
	}
	m.set(name, record)
	return nil
}

func (m *machine) checkPut(name string, record *Pipeline) error {
	before := m.Pipelines[name]
	if record.Version != before.Version || before.ID != record.ID && before.ID != "" && !before.Discarded {
		return fmt.Errorf("version %d of pipeline %q: %w", record.Version, name, ErrStale)
	}
	return nil
}

func (m *machine) importAll(pipelines []Pipeline, members []*Member, leastAttempt uint64) error {
	if len(m.Pipelines) > 0 {
		return ErrNotEmpty
	}
	for _, record := range pipelines {
		record.Attempt = max(record.Attempt, leastAttempt)
		record.Lead = ""
		m.set(record.Definition.Name, record)
	}
	for _, member := range members {
		m.Clock = max(m.Clock, member.Changed)
		m.enter(member)
	}
	return nil
}

func recent(earlier, later []Decision) []Decision {
	all, routine := slices.Concat(earlier, later), 0
	for i, decision := range slices.Backward(all) {
		if decision.Action != pipeline.CheckpointAction {
			continue
		}
		if routine++; routine > keptRoutine {
			all = slices.Delete(all, i, i+1)
		}
	}
	return all[max(len(all)-keptDecisions, 0):]
}
