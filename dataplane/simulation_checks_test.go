package dataplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// checkWhole returns the blobs of a checkpoint, all of which have to be in the store.
func (s *simStore) checkWhole(pointer pipeline.Checkpoint) []string {
	committed := checkpoint.Committed{Pointer: pointer, Manifest: new(checkpoint.Manifest)}
	if err := json.Unmarshal(s.blobs[pointer.Manifest], committed.Manifest); err != nil {
		s.failf("checkpoint %d counts without its manifest: %v", pointer.Number, err)
	}
	for name, segment := range committed.Manifest.Segments() {
		if xxh3.Hash(s.blobs[name]) != segment.Checksum {
			s.failf("checkpoint %d counts, and its blob %s is missing or wrong", pointer.Number, name)
		}
	}
	return committed.Blobs()
}

// checkHolders holds, between two barriers, that all tasks agree on one holder for each key, and that no other has its state.
func (a *simAttempt) checkHolders(c *coordinator) {
	for _, p := range a.parts {
		crashed := a.workerAt(p.worker).host != p.host
		if p.id != c.id || crashed || p.running.Err() != nil || c.roster.Workers[p.worker].Name == "" {
			continue
		}
		for _, stage := range p.stages {
			for _, member := range stage.members {
				a.checkHolder(member, c.stages[stage.index].holding)
			}
		}
	}
	for i, seating := range c.roster.Stages {
		if holding := c.stages[i].holding; holding != nil && c.settled.Load() == c.epoch && holding.Version != seating.Version {
			a.failf("the plan is said to be settled, and the state of stage %d has not reached its owners", i)
		}
	}
}

func (a *simAttempt) checkHolder(t *task, agreed *roster.Holding) {
	switch state := t.keyed.(type) {
	case *soleState:
		a.checkStore(&state.compartment, state.store, agreed)
	case *groupState:
		for _, kind := range state.inOrder() {
			for _, cell := range kind.cells {
				a.checkStore(&kind.compartment, cell.store, agreed)
			}
		}
	}
}

func (a *simAttempt) checkStore(state *compartment, store *statemgr.Store, agreed *roster.Holding) {
	id, arena := state.task.id, &a.arena
	if state.holding != agreed && !slices.Equal(state.holding.Tasks, agreed.Tasks) {
		a.failf("task %d and the lead disagree on the holders", id)
	}
	if store.Len() == 0 {
		return
	}
	// A checkpoint is the one way to read a store without changing it. This one takes no memory of the task's, and meets no fault.
	defer func(rate float64) { a.lossRate = rate }(a.lossRate)
	defer arena.Reset()
	a.lossRate = 0
	journal := (*statemgr.Tenant)(nil).NewJournal(state.step.Form)
	blocks := journal.Cut(slices.Values([]*statemgr.Store{store}), statemgr.AllShards(), arena)
	data, _, _, err := statemgr.Join(nil, blocks, math.MaxInt)
	for i := range blocks {
		blocks[i].Release()
	}
	if err == nil {
		err = new(statemgr.Ledger).Replay(state.task.stage.formOf, statemgr.Segment{}, data, a.allGroups, arena,
			func(_ *record.Batch, groups []uint16) {
				for _, group := range groups {
					if agreed.Tasks[group] != id {
						a.failf("task %d has state of key group %d, whose holder is task %d", id, group, agreed.Tasks[group])
					}
				}
			})
	}
	if err != nil {
		a.failf("the state of task %d cannot be read: %v", id, err)
	}
}

// plantedBug has the engine's parts behave as they would if it had a fault. The zero value changes nothing.
type plantedBug struct {
	// frame returns the frames to send in the place of one, and order changes one before it is obeyed.
	frame               func(mail.Label) []mail.Label
	order               func(sentOrder)
	trustsStaleAttempts bool
	// hidesLostSaves has an order to save that goes unanswered pass for one that has failed.
	hidesLostSaves bool
}

func onFrames(of mail.Kind, change func(mail.Label) []mail.Label) plantedBug {
	return plantedBug{frame: func(l mail.Label) []mail.Label {
		if l.Kind == of {
			return change(l)
		}
		return []mail.Label{l}
	}}
}

func onPhases(change func(*phase)) plantedBug {
	return plantedBug{order: func(sent sentOrder) {
		if passing, ok := sent.(*sending[phase, receipt]); ok {
			change(&passing.Request)
		}
	}}
}

func onPartials(change func(*mail.Label)) plantedBug {
	return onFrames(mail.Partials, func(l mail.Label) []mail.Label {
		change(&l)
		return []mail.Label{l}
	})
}

func losingState() plantedBug {
	return onFrames(mail.Handover, func(mail.Label) []mail.Label { return nil })
}

func TestSimulationFindsPlantedBugs(t *testing.T) {
	cases := simCases(t)[:4] // Totals are the quickest, and a loss in their state shows for good.
	for name, bug := range map[string]plantedBug{
		"state is handed over twice":       onFrames(mail.Handover, func(l mail.Label) []mail.Label { return []mail.Label{l, l} }),
		"state is lost on its way":         losingState(),
		"partials overtake a checkpoint":   onPartials(func(l *mail.Label) { l.Round = 0 }),
		"a guest is taken for held":        onPartials(func(l *mail.Label) { l.HeldUnder = 1 }),
		"a worker misses a step of a move": onPhases(func(p *phase) { p.Move.From = min(p.Move.From+8, p.Move.To) }),
		"a worker saves no shard whole":    onPhases(func(p *phase) { p.Whole = statemgr.Range{} }),
		"a stale attempt may commit":       {trustsStaleAttempts: true},
		"a lost order to save is repeated": {hidesLostSaves: true},
	} {
		mustFind(t, cases, bug, name)
	}
}

func TestSimulationFindsLostStateInEveryCase(t *testing.T) {
	for _, each := range simCases(t) {
		mustFind(t, []simCase{each}, losingState(), "state is lost in"+each.source)
	}
}

func mustFind(t *testing.T, cases []simCase, bug plantedBug, name string) {
	t.Helper()
	for seed := range uint64(5000) {
		if simulate(t, cases, seed, bug, nil).fault != nil {
			t.Logf("seed %d shows that %s", seed, name)
			return
		}
	}
	t.Fatalf("no schedule shows that %s", name)
}

// watchedLink traces the frames that are sent on a link, and lets a planted bug change them.
type watchedLink struct {
	net.Conn
	*simulation
	to      string
	greeted bool
}

func (w *watchedLink) Write(data []byte) (int, error) {
	if !w.greeted {
		w.greeted = true
		return w.Conn.Write(data)
	}
	var changed []byte
	frames := mail.NewFrameReader(bytes.NewReader(data))
	for l, payload, err := frames.Next(); err == nil; l, payload, err = frames.Next() {
		if l.Kind != mail.Sync {
			names := map[mail.Kind]string{mail.Chunk: "a chunk", mail.Partials: "partials", mail.Handover: "state", mail.Lines: "rows"}
			w.tracef("sends %s of round %d to task %d on %s", names[l.Kind], l.Round, l.To, w.to)
		}
		labels := []mail.Label{l}
		if w.bug.frame != nil {
			labels = w.bug.frame(l)
		}
		for _, l := range labels {
			changed = mail.AppendFrame(changed, l, nil, payload...)
		}
	}
	_, err := w.Conn.Write(changed)
	return len(data), err
}

func (w *watchedLink) Close() error { return w.Conn.Close() }

func describeOrder(sent sentOrder) string {
	switch sent := sent.(type) {
	case *sending[phase, receipt]:
		p := sent.Request
		if p.Settle {
			return fmt.Sprintf("attempt %d: settle stage %d, and move shards %v", sent.Job.Attempt, p.Stage, p.Move)
		}
		return fmt.Sprintf("attempt %d: conclude stage %d; emit %t, cut %t, save %t, with shards %v whole",
			sent.Job.Attempt, p.Stage, p.Emit != nil, p.Cut, p.Save, p.Whole)
	case *sending[uint64, saved]:
		return fmt.Sprintf("attempt %d: save checkpoint %d", sent.Job.Attempt, sent.Request)
	case *sending[*roster.Roster, transport.Empty]:
		return fmt.Sprintf("attempt %d: %s %v", sent.Job.Attempt, sent.order.call, describedRoster{sent.Request})
	case *sending[stampRequest, []int64]:
		return fmt.Sprintf("attempt %d: stamp chunk %d", sent.Job.Attempt, sent.Request.Turn)
	case *sending[*reseating, transport.Empty]:
		return fmt.Sprintf("attempt %d: change the members", sent.Job.Attempt)
	default:
		return "restore"
	}
}

type describedRoster struct{ *roster.Roster }

func (r describedRoster) String() string {
	var stages []string
	for _, stage := range r.Stages {
		stages = append(stages, fmt.Sprint(stage.Partitioning, stage.Seats, " retired ", stage.Retired))
	}
	return strings.Join(stages, "; ")
}
