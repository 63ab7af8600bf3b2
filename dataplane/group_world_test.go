package dataplane_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// world is a cluster that runs numbered rules, in groups or each alone. The test is its controller and its Raft log.
type world struct {
	*cluster
	random *rand.Rand
	// units are the jobs by id. The cluster's lock guards the map, and what commits change in a unit.
	units map[string]*unit
	// gone has the counts of the rules that were deleted.
	gone          map[uint64]pipeline.RecordCounts
	lifts, merges int
}

// unit is a group, or a rule that runs alone.
type unit struct {
	id         string
	definition pipeline.Definition
	// members is nil for a rule that runs alone, which has its number.
	members map[uint64]transport.Member
	number  uint64

	// revision is that of its table, and saved that which its latest checkpoint has.
	revision, saved uint64
	attempt         uint64
	latest          pipeline.Checkpoint
	lead            string
	job             *dataplane.Job
	ended           chan struct{}
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{
		cluster: newCluster(t), random: rand.New(rand.NewPCG(seed, 7)),
		units: map[string]*unit{}, gone: map[uint64]pipeline.RecordCounts{},
	}
	t.Cleanup(func() {
		for _, u := range w.all() {
			u.crash()
		}
	})
	return w
}

func (w *world) all() []*unit {
	w.lock.Lock()
	defer w.lock.Unlock()
	return slices.SortedFunc(maps.Values(w.units), func(a, b *unit) int { return slices.Compare([]byte(a.id), []byte(b.id)) })
}

func (w *world) groups() []*unit {
	return slices.DeleteFunc(w.all(), func(u *unit) bool { return u.members == nil })
}

// home returns the job that runs a rule.
func (w *world) home(number uint64) *unit {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, u := range w.units {
		if _, has := u.members[number]; has || u.number == number {
			return u
		}
	}
	return nil
}

// rule defines one whose ${OUT} is a file of its own.
func (w *world) rule(number uint64, source string) transport.Member {
	w.t.Helper()
	variables := map[string]string{"DIR": w.dir, "OUT": fmt.Sprint(w.dir, "/out", number)}
	definitions, err := pipeline.Define("rules.yaml", fmt.Appendf(nil, "name: rule%d\n%s", number, source),
		func(name string) (string, bool) { return variables[name], true }, w.dir)
	if err != nil {
		w.t.Fatalf("%v in\n%s", err, source)
	}
	return transport.Member{Number: number, Revision: 1, Definition: definitions[0]}
}

// add makes a new group of some rules, or a job of each.
func (w *world) add(rules []transport.Member, share bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	group := &unit{id: fmt.Sprintf("g%03d", rules[0].Number), members: map[uint64]transport.Member{}}
	group.definition = pipeline.GroupDefinition("@"+group.id, rules[0].Definition)
	for _, rule := range rules {
		if id := fmt.Sprint("r", rule.Number); share {
			group.members[rule.Number], w.units[group.id] = rule, group
		} else {
			w.units[id] = &unit{id: id, definition: rule.Definition, number: rule.Number}
		}
	}
}

func (w *world) planFor(u *unit) pipeline.Plan {
	spec, err := u.definition.Parse()
	if err != nil {
		w.t.Fatal(err)
	}
	if u.members == nil {
		return w.place(evenPlan(spec, 0, 1, pipeline.Hash), u.lead, func() string { return u.lead })
	}
	workers := []string{"a", "b", "c"}[w.random.IntN(3):]
	return w.place(randomPlan(w.random, spec, 0), u.lead, func() string { return pick(w.random, workers...) })
}

// heal starts the next attempt of each job that does not run.
func (w *world) heal() {
	for _, u := range w.all() {
		if u.runs() {
			continue
		}
		if u.job != nil {
			err := u.job.Wait()
			if _, lost := errors.AsType[*transport.Interruption](err); err != nil && !lost && !errors.Is(err, dataplane.ErrSuperseded) {
				w.t.Fatalf("%s: %v", u.id, err)
			}
		}
		if u.job == nil || !u.job.Finished() {
			w.launch(u)
		}
	}
}

func (w *world) launch(u *unit) {
	w.lock.Lock()
	u.attempt++
	id, from, exists := transport.Job{Pipeline: u.id, Attempt: u.attempt}, u.latest, w.units[u.id] != nil
	table := &transport.Table{Revision: u.revision}
	for _, number := range slices.Sorted(maps.Keys(u.members)) {
		table.Members = append(table.Members, u.members[number])
	}
	w.lock.Unlock()
	if !exists {
		return
	}
	w.t.Logf("%+v starts from checkpoint %d, at %+v", id, from.Number, from.Records)
	u.lead = pick(w.random, "a", "b", "c")
	assignment := &transport.Assignment{Job: id, Definition: u.definition, Plan: w.planFor(u), Addresses: w.addresses}
	checkpoints := &dataplane.Checkpoints{
		Job: id, Store: w.store, Spools: w.spools, From: from, Interval: 15 * time.Millisecond, CommitGroup: w.commit,
		Commit: func(ctx context.Context, checkpoint pipeline.Checkpoint) (bool, error) {
			return w.commit(ctx, transport.Commitment{Job: id, Checkpoint: checkpoint})
		},
	}
	job, err := w.hosts[u.lead].Lead(w.t.Context(), assignment, dataplane.Options{Members: table, Checkpoints: checkpoints})
	if err != nil {
		w.t.Fatalf("%s: %v", u.id, err)
	}
	ended := make(chan struct{})
	u.job, u.ended = job, ended
	go func() {
		defer close(ended)
		_ = job.Wait()
	}()
}

func (w *world) commit(_ context.Context, c transport.Commitment) (stale bool, _ error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	current := func(job transport.Job) bool {
		return w.units[job.Pipeline] != nil && w.units[job.Pipeline].attempt == job.Attempt
	}
	if !current(c.Job) || c.Absorbed.Pipeline != "" && !current(c.Absorbed) {
		return true, nil
	}
	u := w.units[c.Pipeline]
	u.latest, u.saved = c.Checkpoint, c.Table
	for number, first := range c.Lifted {
		id := u.members[number].LiftTo
		w.units[id] = &unit{id: id, definition: u.members[number].Definition, number: number, attempt: first.Attempt, latest: first}
		delete(u.members, number)
		w.lifts++
		w.t.Logf("%s leaves %+v at %+v", id, c.Job, first.Records)
	}
	if younger := w.units[c.Absorbed.Pipeline]; younger != nil {
		maps.Copy(u.members, younger.members)
		delete(w.units, younger.id)
		w.merges++
		w.t.Logf("%+v joins %+v", c.Absorbed, c.Job)
	}
	return false, nil
}

func (u *unit) runs() bool {
	select {
	case <-u.ended:
		return false
	default:
		return u.job != nil
	}
}

func (u *unit) crash() {
	if u.job != nil {
		u.job.Abort(dataplane.ErrSuperseded)
		<-u.ended
	}
}

func (u *unit) stop() {
	if u.job != nil {
		u.job.Stop()
		watchdog := time.AfterFunc(patience, func() { u.job.Abort(os.ErrDeadlineExceeded) })
		defer watchdog.Stop()
		<-u.ended
	}
}

// change alters what the log has of a member, and tells its group.
func (w *world) change(u *unit, number uint64, alter func(*transport.Member)) {
	w.lock.Lock()
	member, has := u.members[number]
	if has {
		alter(&member)
		u.members[number], u.revision = member, u.revision+1
	}
	table := transport.Table{Revision: u.revision, Members: []transport.Member{member}}
	w.lock.Unlock()
	if has && u.runs() {
		_ = u.job.Amend(w.t.Context(), table) // If it fails, so does the job.
	}
}

func (w *world) edit(edited transport.Member) {
	u := w.home(edited.Number)
	w.t.Logf("rule %d is edited in %s", edited.Number, u.id)
	if u.members == nil {
		u.stop()
		u.definition = edited.Definition
		return
	}
	w.change(u, edited.Number, func(m *transport.Member) { m.Definition, m.Revision = edited.Definition, m.Revision+1 })
	// A crash before the next checkpoint would put the edit back to the last.
	eventually(w.t, "the edit is saved", func() bool {
		w.heal()
		w.lock.Lock()
		defer w.lock.Unlock()
		return u.saved == u.revision
	})
}

func (w *world) remove(number uint64) {
	u := w.home(number)
	// This is how all that the rule has written comes to show.
	u.stop()
	w.gone[number] = w.records(number)
	w.heal()
	w.lock.Lock()
	if delete(u.members, number); u.members == nil {
		delete(w.units, u.id)
	}
	w.lock.Unlock()
	if u.members == nil {
		u.stop()
	} else if err := u.job.Amend(w.t.Context(), transport.Table{Removed: []uint64{number}}); err != nil {
		w.t.Fatal(err)
	}
}

// records returns the counts of a rule whose job has stopped.
func (w *world) records(number uint64) pipeline.RecordCounts {
	u := w.home(number)
	switch {
	case u == nil:
		return w.gone[number]
	case u.members == nil:
		return u.latest.Records
	}
	saved, err := checkpoint.MembersAt(w.t.Context(), w.store, u.latest)
	if live := u.job.Members([]uint64{number})[0].Records; err != nil || saved[number] != live {
		w.t.Errorf("rule %d has counted %+v, and its checkpoint %+v: %v", number, live, saved[number], err)
	}
	return saved[number]
}

// settle waits until every job has saved so many lines, and no member is about to leave.
func (w *world) settle(lines int) {
	eventually(w.t, "all input is saved", func() bool {
		w.heal()
		w.lock.Lock()
		defer w.lock.Unlock()
		for _, u := range w.units {
			for _, member := range u.members {
				if member.LiftTo != "" {
					return false
				}
			}
			if u.latest.Records.Read < int64(lines) || u.job == nil {
				return false
			}
		}
		return true
	})
	// The next barrier then writes the totals.
	time.Sleep(2 * time.Millisecond)
}

// disturb does something to a group that must make no difference.
func (w *world) disturb(rules uint64) {
	w.heal()
	groups := w.groups()
	u := pick(w.random, groups...)
	switch number := 1 + w.random.Uint64N(rules); w.random.IntN(9) {
	case 0:
		u.crash()
	case 1:
		u.stop()
	case 2:
		w.hosts[pick(w.random, "a", "b", "c")].Keep(func(job transport.Job, _ uint64) bool { return job.Pipeline != u.id })
		// The other workers would take a while to notice.
		time.Sleep(time.Millisecond)
		u.crash()
	case 3:
		w.change(u, number, func(m *transport.Member) { m.LiftTo = fmt.Sprint("r", number) })
	case 4:
		w.change(u, number, func(m *transport.Member) { m.Revision++ })
	case 5, 6:
		if younger := groups[len(groups)-1]; younger != groups[0] && younger.runs() && groups[0].runs() {
			var crashing sync.WaitGroup
			if after := time.Duration(w.random.IntN(150)) * time.Millisecond; w.random.IntN(2) == 0 {
				victim := pick(w.random, younger, groups[0])
				crashing.Go(func() {
					time.Sleep(after)
					victim.crash()
				})
			}
			_ = groups[0].job.Absorb(w.t.Context(), younger.job) // It may be too early.
			crashing.Wait()
		}
	default:
		if u.runs() {
			_ = u.job.ApplyAcross(w.t.Context(), w.planFor(u), w.addresses) // If it fails, so does the job.
		}
	}
}

// mergeAll has the oldest group take in the others.
func (w *world) mergeAll() {
	eventually(w.t, "there is one group", func() bool {
		w.heal()
		groups := w.groups()
		if len(groups) > 1 {
			if err := groups[0].job.Absorb(w.t.Context(), groups[1].job); err != nil {
				w.t.Log(err)
			}
		}
		return len(groups) == 1
	})
}
