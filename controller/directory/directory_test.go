package directory

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	groupName = "@in"
	// Of the pipelines r0000 and up, every hundredth is a job of its own and the rest are members.
	pipelines, everyAlone = 1200, 100
	ruleText              = `name: %s
steps:
  - read: {url: in, follow: true, fields: {n: int}}
  - {name: pairs, aggregate: {window: {count: 2}, compute: {n: sum(n)}}}
  - write: {url: out/}`
)

// world implements Jobs.
type world struct {
	*Directory
	t        *testing.T
	pictures map[string]view.Picture
	// asked counts the members whose figures were asked for.
	asked int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ruleName(i int) string { return fmt.Sprintf("r%04d", i) }

func siteOf(i int) label.Set { return label.Set(fmt.Sprint("site=s", i%3)) }

func newWorld(t *testing.T) *world {
	t.Helper()
	store := must(raftstore.Open(""))
	t.Cleanup(func() { _ = store.Close() })
	w := &world{t: t, pictures: map[string]view.Picture{}}
	w.Directory = New(store, w)
	var batch raftstore.Batch
	for i := range pipelines {
		definition := pipeline.Definition{Name: ruleName(i), File: "f", Text: fmt.Sprintf(ruleText, ruleName(i)), Directory: "/"}
		if i%everyAlone != 0 {
			batch.Members = append(batch.Members, &raftstore.Member{
				Definition: definition, Labels: siteOf(i), Group: groupName, Revision: 1, Wanted: raftstore.WantRunning, Goal: time.Second,
			})
			continue
		}
		spec := must(definition.Parse())
		spec.Labels = siteOf(i)
		record := raftstore.Pipeline{Definition: definition, Phase: raftstore.Running}
		w.pictures[definition.Name] = view.Picture{Spec: spec, Record: record}
	}
	definition := pipeline.GroupDefinition(groupName, batch.Members[0].Definition)
	spec := must(definition.Parse())
	record := raftstore.Pipeline{ID: "id", Definition: definition, Group: true, Phase: raftstore.Running}
	record.Plan.Stages = []pipeline.StagePlan{
		{Name: spec.Stages[0].Name, Parallelism: 1, Workers: []string{"w1"}},
		{Name: spec.Stages[1].Name, Parallelism: 2, Workers: []string{"w2", "w3"}},
	}
	batch.Pipelines = []raftstore.Pipeline{record}
	w.pictures[groupName] = view.Picture{Spec: spec, Record: record, Readings: view.Readings{
		Group: &pipeline.GroupObservation{
			Shapes: 1, SickCount: 2,
			Sick:  []pipeline.SickMember{{Name: "r1101", Cause: "down"}, {Name: "r1102", Cause: "broken", Failed: true}},
			Heavy: []pipeline.HeavyMember{{Name: "r0777", Share: 0.3}, {Name: "r0778", Share: 0.002}},
		},
	}}
	w.change(batch)
	return w
}

func (w *world) change(batch raftstore.Batch) {
	if err := w.store.Change(w.t.Context(), batch); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) edit(name string, edit func(*raftstore.Member)) {
	member, _ := w.store.Member(name)
	edited := *member
	edit(&edited)
	w.change(raftstore.Batch{Members: []*raftstore.Member{&edited}})
}

func (w *world) Names() []string { return slices.Sorted(maps.Keys(w.pictures)) }

func (w *world) Sketch(name string) (*view.Picture, *controller.Advisor, error) {
	if picture, exists := w.pictures[name]; exists {
		return &picture, nil, nil
	}
	return nil, nil, view.NoPipeline(name)
}

func (w *world) Figures(_ context.Context, group string, numbers []uint64) (all []view.Figures) {
	for _, number := range numbers {
		member, _ := w.store.Numbered(number)
		figures := view.Figures{Number: number, Records: pipeline.RecordCounts{Read: int64(number)}, Task: 1, Alike: 7}
		for _, sick := range w.pictures[group].Readings.Group.Sick {
			if sick.Name == member.Name() {
				figures.Sick = &sick
			}
		}
		all, w.asked = append(all, figures), w.asked+1
	}
	return all
}

func namesOf(summaries []view.Summary) (names []string) {
	for i := range summaries {
		names = append(names, summaries[i].Name)
	}
	return names
}

func TestPagesHaveEachMatchOnceAndInOrder(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(1, 2))
	for range 30 {
		query := view.Query{
			Selector: []string{"", "site=s1"}[random.IntN(2)], Search: []string{"", "0", "R01", "x"}[random.IntN(4)],
			Prefix: []string{"", "r0", "r11"}[random.IntN(3)], Limit: 1 + random.IntN(400),
		}
		var got, want []string
		for i := range pipelines {
			name := ruleName(i)
			if (query.Selector == "" || i%3 == 1) &&
				strings.Contains(name, strings.ToLower(query.Search)) && strings.HasPrefix(name, query.Prefix) {
				want = append(want, name)
			}
		}
		for {
			page := namesOf(must(w.List(t.Context(), query)))
			if got = append(got, page...); len(page) != query.Limit {
				break
			}
			query.After = page[len(page)-1]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+v gives %v, want %v", query, got, want)
		}
	}
}

func TestAnOverviewCountsAllAndAsksAboutFew(t *testing.T) {
	w := newWorld(t)
	w.edit("r0001", func(m *raftstore.Member) { m.Wanted = raftstore.WantStopped })
	overview := must(w.Overview(t.Context(), view.Query{Limit: 5}))
	want := view.Totals{
		Pipelines: pipelines, Running: pipelines - 2, Groups: 1, Tasks: 3,
		Levels: map[string]int{view.Sick: 2, view.Idle: 1, view.Healthy: pipelines - 3},
	}
	if !reflect.DeepEqual(overview.Totals, want) || overview.Matches != pipelines {
		t.Errorf("%d matches, with the totals %+v", overview.Matches, overview.Totals)
	}
	got := namesOf(overview.Pipelines)
	if !slices.Equal(got, []string{"r1101", "r1102", "r0777", "r0000", "r0002"}) || w.asked > 10 {
		t.Errorf("the page has %v, for which %d members were asked about", got, w.asked)
	}
	levels := map[string]int{}
	for _, summary := range must(w.List(t.Context(), view.Query{})) {
		levels[summary.Health.Level]++
	}
	if !maps.Equal(levels, want.Levels) {
		t.Errorf("the list has %v", levels)
	}
}

func TestASearchSeesAChange(t *testing.T) {
	w, query := newWorld(t), view.Query{Selector: "site=s0", Search: "r110", Limit: 2}
	for _, want := range []string{"3 [r1101 r1104]", "2 [r1104 r1107]"} {
		overview := must(w.Overview(t.Context(), query))
		if got := fmt.Sprint(overview.Matches, namesOf(overview.Pipelines)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		w.edit("r1101", func(m *raftstore.Member) { m.Labels = "" })
	}
}

func TestOnlyChosenSickAndHeavyMembersHaveMetrics(t *testing.T) {
	w := newWorld(t)
	w.edit("r0005", func(m *raftstore.Member) { m.Labels = watchLabel })
	watched := must(w.Watched(t.Context()))
	watched = slices.DeleteFunc(watched, func(s view.Summary) bool { return s.Group == "" && s.Members == nil })
	if got := namesOf(watched); !slices.Equal(got, []string{groupName, "r0005", "r0777", "r1101", "r1102"}) {
		t.Errorf("got %v", got)
	}
}

func TestAMemberIsDescribedByItsOwnSteps(t *testing.T) {
	w := newWorld(t)
	status := must(w.Status(t.Context(), "r0042"))
	member, _ := w.store.Member("r0042")
	var got strings.Builder
	fmt.Fprintln(&got, status.Name, status.State, status.Group, *status.Sharing, status.Records.Read == int64(member.Number))
	for _, stage := range status.Stages {
		fmt.Fprintln(&got, stage.Steps, stage.Parallelism, stage.Partitioning, stage.Tasks[0].ID, stage.Tasks[0].Worker)
	}
	want := "r0042 running @in {1187 6 0 0 } true\n[read] 1 none read/0 w1\n[pairs write] 1 hash pairs/0 w3\n"
	if got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
	if failed := must(w.Status(t.Context(), "r1102")); failed.State != raftstore.Failed || failed.Problem != "broken" {
		t.Errorf("got %+v", failed.Summary)
	}
}
