package grouping_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// The sources of the rules.
const (
	followed = "url: a.jsonl, follow: true"
	other    = "url: b.jsonl, follow: true"
	ending   = "url: a.jsonl"
	broker   = `url: "mqtt://broker.invalid/readings", format: json`
)

// world follows the decisions in a store, as a leader would.
type world struct {
	*testing.T
	*raftstore.Store
	catalogue *pipeline.Catalogue
}

func newWorld(t *testing.T) *world {
	t.Helper()
	store, err := raftstore.Open("")
	w := &world{t, store, pipeline.NewCatalogue()}
	w.check(err)
	t.Cleanup(func() { w.check(store.Close()) })
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func terms() grouping.Terms { return grouping.Terms{NewID: raftstore.NewID, Cores: 2} }

// rule is a pipeline to submit. With no output it has one of its own.
type rule struct {
	name, source, output string
	limit                int
	alone                bool
}

func (r rule) definition() pipeline.Definition {
	if r.output == "" {
		r.output = r.name
	}
	return pipeline.Definition{Name: r.name, File: "rules.yaml", Directory: "/data", Text: fmt.Sprintf(`name: %s
share: %v
steps:
  - read: {%s, fields: {n: int}}
  - filter: n > %d
  - aggregate: {compute: {total: sum(n)}}
  - write: {url: %s/}
`, r.name, !r.alone, r.source, r.limit, r.output)}
}

func rules(prefix, source string, count int) (all []rule) {
	for i := range count {
		all = append(all, rule{name: fmt.Sprint(prefix, i), source: source})
	}
	return all
}

func (w *world) apply(rules []rule, removed ...string) error {
	w.Helper()
	var definitions []pipeline.Definition
	for _, r := range rules {
		definitions = append(definitions, r.definition())
	}
	candidates, err := grouping.Examine(w, w.catalogue, definitions)
	w.check(err)
	arrangement, err := grouping.Arrange(w, terms(), candidates, removed)
	if err != nil {
		return err
	}
	for i := range candidates {
		if record, _ := w.Pipeline(rules[i].name); arrangement.Alone[i] {
			if record.ID == "" {
				record.ID = raftstore.NewID()
			}
			arrangement.Pipelines = append(arrangement.Pipelines, candidates[i].Describes(record))
		}
	}
	return w.Change(w.Context(), arrangement.Batch)
}

// checkpoint starts a group if need be, and commits a checkpoint of it that does all the lifts and a merge, if asked.
func (w *world) checkpoint(name, absorbed string) {
	w.Helper()
	job := func(name string) transport.Job {
		if record, _ := w.Pipeline(name); name == "" || record.Live() && record.Began == record.Revision {
			return transport.Job{Pipeline: record.ID, Attempt: record.Attempt}
		}
		id, attempt, _, err := w.Resume(w.Context(), name)
		w.check(err)
		return transport.Job{Pipeline: id, Attempt: attempt}
	}
	record, _ := w.Pipeline(name)
	commitment := transport.Commitment{Job: job(name), Absorbed: job(absorbed), Lifted: map[uint64]pipeline.Checkpoint{}}
	commitment.Checkpoint.Number = record.Checkpoint.Number + 1
	for member := range w.Members("") {
		if member.Group == name && member.Successor != nil {
			commitment.Lifted[member.Number] = pipeline.Checkpoint{Number: 1}
		}
	}
	w.check(w.CommitCheckpoint(w.Context(), commitment))
}

// jobOf returns the name of a pipeline's group, or its own, or none.
func (w *world) jobOf(name string) string {
	if member, isMember := w.Member(name); isMember {
		return member.Group
	}
	record, _ := w.Pipeline(name)
	return record.Definition.Name
}

func (w *world) expect(name, job string) {
	w.Helper()
	if got := w.jobOf(name); got != job {
		w.Errorf("%s runs in %q, want %q", name, got, job)
	}
}

func TestWhoGroupsWithWhom(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(slices.Concat(
		rules("a", followed, 2), rules("b", other, 1), rules("few", ending, 15), []rule{{name: "own", source: followed, alone: true}},
	)))
	for name, job := range map[string]string{"a0": "@a-jsonl", "a1": "@a-jsonl", "b0": "b0", "few0": "few0", "own": "own"} {
		w.expect(name, job)
	}
	w.check(w.apply(slices.Concat(rules("many", ending, 16), rules("b", other, 2), rules("a", followed, 3))))
	for name, job := range map[string]string{"many0": "@a-jsonl-2", "b0": "b0", "b1": "@b-jsonl", "a2": "@a-jsonl"} {
		w.expect(name, job)
	}
	clock := w.Clock()
	if w.check(w.apply(slices.Concat(rules("many", ending, 16), rules("a", followed, 30)[:3]))); w.Clock() != clock {
		t.Error("the same file again changed members")
	}
}

func TestALatecomerCatchesUpUnlessItsSourceStartsFromNow(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(slices.Concat(rules("a", followed, 2), rules("m", broker, 2))))
	w.checkpoint("@a-jsonl", "")
	w.checkpoint("@broker-invalid", "")
	w.check(w.apply([]rule{{name: "late", source: followed, output: "a0"}, {name: "m2", source: broker}}))
	w.expect("m2", "@broker-invalid")
	w.expect("late", "@a-jsonl-2")
	younger, _ := w.Pipeline("@a-jsonl-2")
	if late, _ := w.Member("late"); younger.Follows != "@a-jsonl" || !late.Held {
		t.Fatalf("it follows %q, and its member is %+v", younger.Follows, late)
	}
	w.check(w.apply(nil, "a0", "a1"))
	if older, _ := w.Pipeline("@a-jsonl"); grouping.Wanted(w, &older) != raftstore.WantRunning {
		t.Error("the older group goes before the merge")
	}
	w.checkpoint("@a-jsonl", "@a-jsonl-2")
	w.expect("late", "@a-jsonl")
}

func TestAnEditThatDoesNotFitTheGroupKeepsTheState(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(rules("a", followed, 4)))
	w.check(w.apply([]rule{{name: "a3", source: followed, alone: true}}))
	w.expect("a3", "a3") // It had no state yet.
	w.checkpoint("@a-jsonl", "")
	moving := rule{name: "a2", source: other}
	w.check(w.apply([]rule{moving}))
	if member, _ := w.Member("a2"); !strings.Contains(member.Definition.Text, followed) || member.Revision != 2 {
		t.Fatalf("its group would run %+v", member)
	}
	w.checkpoint("@a-jsonl", "")
	record, _ := w.Pipeline("a2")
	if !record.Definition.Equal(moving.definition()) || record.Checkpoint.Number != 1 || record.Revision != 2 {
		t.Errorf("it runs alone as %+v", record)
	}
	before, _ := w.Member("a0")
	w.check(w.apply(rules("a", other, 2)))
	group, _ := w.Pipeline("@a-jsonl")
	if after, _ := w.Member("a0"); after.Number != before.Number || after.Successor != nil || !group.Retiring ||
		!strings.Contains(group.Definition.Text, other) {
		t.Errorf("the group did not go along: %+v and %+v", after, group)
	}
}

func TestOnlyOneJobWritesToAPlace(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply([]rule{{name: "a", source: followed, output: "out"}, {name: "b", source: followed, output: "out"}}))
	member, _ := w.Member("a")
	_, lifting := grouping.Lift(w, member, "", terms())
	for what, err := range map[string]error{
		"another source": w.apply([]rule{{name: "c", source: other, output: "out"}}),
		"an edit":        w.apply([]rule{{name: "a", source: followed, output: "out", alone: true}}),
		"a lift":         lifting,
	} {
		if !errors.Is(err, view.ErrConflict) || !strings.Contains(err.Error(), "/data/out") {
			t.Errorf("%s got %v", what, err)
		}
	}
	w.check(w.apply([]rule{{name: "c", source: other, output: "out"}}, "a", "b"))
}

func TestAGroupStopsAndGoesWithItsLastMember(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(rules("a", followed, 2)))
	for _, step := range []struct {
		name         string
		wanted, want raftstore.Wanted
	}{
		{"a0", raftstore.WantStopped, raftstore.WantRunning}, {"a1", raftstore.WantStopped, raftstore.WantStopped},
		{"a0", raftstore.WantRunning, raftstore.WantRunning}, {"a0", raftstore.WantDeleted, raftstore.WantStopped},
		{"a1", raftstore.WantDeleted, raftstore.WantDeleted},
	} {
		member, _ := w.Member(step.name)
		batch := grouping.Steered(w, []*raftstore.Member{member}, step.wanted, func(string) bool { return false })
		w.check(w.Change(t.Context(), batch))
		if group, _ := w.Pipeline("@a-jsonl"); grouping.Wanted(w, &group) != step.want {
			t.Errorf("after %+v the group is wanted %s", step, grouping.Wanted(w, &group))
		}
	}
}

func TestARefusedLiftIsCalledOff(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(rules("a", followed, 2)))
	member, _ := w.Member("a0")
	w.check(w.Change(t.Context(), grouping.LiftHot(w, member, "it is hot", terms())))
	sick := pipeline.GroupObservation{Sick: []pipeline.SickMember{{Name: "a0", Cause: "its sink is down"}}}
	if batch := grouping.Grounded(w, &sick); !batch.Empty() {
		t.Errorf("a dead sink called it off: %+v", batch)
	}
	sick.Sick[0].Cause, sick.Sick[0].Stays = "it cannot", true
	w.check(w.Change(t.Context(), grouping.Grounded(w, &sick)))
	if err := grouping.WhyStaying(w, member); w.Census("@a-jsonl").Lifting != 0 || !strings.HasSuffix(err.Error(), "it cannot") {
		t.Errorf("got %+v and %v", w.Census("@a-jsonl"), err)
	}
}

func TestOnlyAMemberThatStaysHotIsNamedAndAgainOnlyMuchLater(t *testing.T) {
	var heat grouping.HotMembers
	var named []string
	for second := range 400 {
		heavy := []pipeline.HeavyMember{
			{Number: 1, Name: "hot", Share: 0.4, Cores: 0.8},
			{Number: 2, Name: "in bursts", Share: 0.3, Cores: float64(second % 2)},
			{Number: 3, Name: "of a quiet group", Share: 0.9, Cores: 0.01},
			{Number: 4, Name: "one of many", Share: 0.05, Cores: 0.5},
		}
		name, _ := heat.Observe(&pipeline.Observation{Interval: time.Second, Group: &pipeline.GroupObservation{Heavy: heavy}})
		if name != "" {
			named = append(named, fmt.Sprint(name, second))
		}
	}
	if !slices.Equal(named, []string{"hot2", "hot305"}) {
		t.Errorf("got %v", named)
	}
}

func TestWhateverHappensEachPipelineHasOneJobThatReadsItsSource(t *testing.T) {
	for seed := range uint64(2) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 8))
		applied := map[string]rule{}
		for range 60 {
			w.stir(random, applied)
			w.audit(applied)
		}
	}
}

// stir applies, deletes, lifts or takes a checkpoint at random.
func (w *world) stir(random *rand.Rand, applied map[string]rule) {
	name := fmt.Sprint("p", random.IntN(12))
	member, isMember := w.Member(name)
	switch action := random.IntN(6); {
	case action == 0 && isMember:
		delete(applied, name)
		w.check(w.apply(nil, name))
	case action == 1 && isMember:
		w.check(w.Change(w.Context(), grouping.LiftHot(w, member, "it is hot", terms())))
	case action <= 3 && isMember:
		w.checkpoint(member.Group, "")
		if group, _ := w.Pipeline(member.Group); group.Follows != "" && action == 3 {
			w.checkpoint(group.Follows, member.Group)
		}
	default:
		var batch []rule
		for _, i := range random.Perm(12)[:1+random.IntN(4)] {
			r := rule{name: fmt.Sprint("p", i), source: []string{followed, followed, other, broker}[random.IntN(4)], limit: random.IntN(2)}
			if r.alone = random.IntN(10) == 0; random.IntN(6) == 0 {
				r.output = "shared"
			}
			batch = append(batch, r)
		}
		if err := w.apply(batch); !errors.Is(err, view.ErrConflict) {
			w.check(err)
			for _, r := range batch {
				applied[r.name] = r
			}
		}
	}
}

func (w *world) audit(applied map[string]rule) {
	w.Helper()
	writers := map[string]bool{}
	for name, r := range applied {
		member, isMember := w.Member(name)
		record, alone := w.Pipeline(name)
		if isMember == alone {
			w.Fatalf("%s is a member: %v, and alone: %v", name, isMember, alone)
		}
		latest, job := record.Definition, name
		if isMember {
			parsed, err := w.catalogue.Member(member.Definition)
			w.check(err)
			group, _ := w.Pipeline(member.Group)
			if latest = member.Latest(); group.Source != parsed.Source || group.Wanted == raftstore.WantDeleted {
				w.Fatalf("%+v is in %+v", member, group)
			}
			if member.Successor == nil {
				job = member.Group
			}
		}
		if !latest.Equal(r.definition()) {
			w.Fatalf("%s runs %s, want %+v", name, latest.Text, r)
		}
		if r.output == "shared" && (!isMember || !member.Held) {
			writers[job] = true
		}
	}
	if len(writers) > 1 {
		w.Fatalf("%v write to one place", writers)
	}
}

func TestAMergeIsTriedOnceTheBacklogIsReadAndThenLessOften(t *testing.T) {
	var chase grouping.CatchUp
	var tries []int
	for second := range 20 {
		source := &pipeline.SourceObservation{Arrived: 5000, Backlog: int64(max(3-second, 0)) * 5000}
		if chase.Due(&pipeline.Observation{Interval: time.Second, Stages: []pipeline.StageObservation{{Source: source}}}) {
			tries = append(tries, second)
		}
	}
	if !slices.Equal(tries, []int{2, 3, 4, 6, 10, 18}) {
		t.Errorf("got %v", tries)
	}
}

func TestLatecomersThatShareANewPlaceAreMergedInTurn(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(rules("a", followed, 2)))
	w.checkpoint("@a-jsonl", "")
	for _, name := range []string{"first", "second", "third"} {
		w.check(w.apply([]rule{{name: name, source: followed, output: "new"}}))
		w.checkpoint(w.jobOf(name), "")
	}
	mayMerge := func(name string) bool {
		group, _ := w.Pipeline(w.jobOf(name))
		return grouping.MayMerge(w, &group)
	}
	w.check(w.apply([]rule{{name: "first", source: followed, output: "new", limit: 1}}))
	if first, _ := w.Member("first"); first.Held || !mayMerge("first") || mayMerge("second") || mayMerge("third") {
		t.Fatal("two jobs could write to one place")
	}
	if w.checkpoint("@a-jsonl", w.jobOf("first")); !mayMerge("second") || !mayMerge("third") {
		t.Error("the others wait for ever")
	}
}

func TestNoGroupWaitsForAMergeThatItsSourceCannotMake(t *testing.T) {
	const source = `url: "s3://bucket/in/", follow: true, format: json`
	w := newWorld(t)
	w.check(w.apply(rules("a", source, 2)))
	w.checkpoint(w.jobOf("a0"), "")
	w.check(w.apply(rules("b", source, 1)))
	w.check(w.apply(rules("c", source, 2)))
	w.expect("b0", "b0")
	if group, _ := w.Pipeline(w.jobOf("c0")); !group.Group || group.Follows != "" {
		t.Errorf("got %+v", group)
	}
}

func TestOnlyAFewGroupsCatchUpAtATime(t *testing.T) {
	w := newWorld(t)
	w.check(w.apply(rules("a", followed, 2)))
	w.checkpoint("@a-jsonl", "")
	for _, late := range rules("late", followed, 12) {
		w.check(w.apply([]rule{late}))
		if group, _ := w.Pipeline(w.jobOf(late.name)); grouping.CheckTurn(w, &group) == nil {
			w.checkpoint(group.Definition.Name, "")
		}
	}
	w.checkpoint("@a-jsonl", w.jobOf("late0"))
	if last, _ := w.Pipeline(w.jobOf("late11")); len(w.MembersOf(last.Definition.Name)) != 4 || grouping.CheckTurn(w, &last) != nil {
		t.Errorf("the last is in %+v", last)
	}
}
