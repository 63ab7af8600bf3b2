package top

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

const hostile = "\x1b[2J\u202e漢"

// fleet is so many pipelines, of which p07 is sick.
type fleet int

func (f fleet) Overview(_ context.Context, query view.Query) (view.Overview, error) {
	overview := view.Overview{Totals: view.Totals{Levels: map[string]int{}}}
	for _, p := range f.all() {
		if overview.Totals.Add(&p); strings.Contains(p.Name, query.Search) {
			overview.Matches, overview.Pipelines = overview.Matches+1, append(overview.Pipelines, p)
		}
	}
	slices.SortStableFunc(overview.Pipelines, func(a, b view.Summary) int { return a.Health.Rank - b.Health.Rank })
	return overview, nil
}

func (f fleet) all() (all []view.Summary) {
	for i := range int(f) {
		p := view.Summary{
			Name: fmt.Sprintf("p%02d", i), State: raftstore.Running, Health: view.Health{Level: view.Healthy, Rank: 2},
			Endless: true, Goal: 1, Latency: 0.02, Rate: 1200, Tasks: 3, Lag: &view.Lag{}, Spark: []float32{0, 600, 1200},
			LastDecision: &view.Decision{Decision: raftstore.Decision{At: time.Now(), Action: "grow", Reason: hostile}},
		}
		if i == 7 {
			p.Health = view.Health{Level: view.Sick, Reason: "the broker is down " + hostile}
		}
		all = append(all, p)
	}
	return all
}

func (f fleet) Status(_ context.Context, name string) (view.Status, error) {
	all := f.all()
	keys := &view.Keys{Hot: []view.HotKey{{Key: hostile, Share: 0.3}}}
	status := view.Status{Summary: all[0], Stages: []view.StageStatus{
		{Name: "read", Parallelism: 1, Hottest: 0.1},
		{Name: "count", Parallelism: 2, Hottest: 0.8, Bottleneck: true, Keys: keys},
	}}
	status.Name = name
	return status, nil
}

func (fleet) Explain(context.Context, string) (explanation view.Explanation, err error) {
	for i := range 30 {
		decision := raftstore.Decision{At: time.Now(), Reason: fmt.Sprint("decision ", i, hostile)}
		explanation.Decisions = append(explanation.Decisions, view.Decision{Decision: decision})
	}
	return explanation, nil
}

func (f fleet) refresh(t *testing.T, b *board) {
	t.Helper()
	snapshot, err := Take(t.Context(), f, b.focus())
	b.take(b.focus(), snapshot, err)
}

func expect(t *testing.T, b *board, texts ...string) {
	t.Helper()
	frame := strings.Join(b.draw(display.Medium{Width: 80, Height: 24}, time.Now()), "\n")
	for _, text := range texts {
		if unwanted, negated := strings.CutPrefix(text, "!"); strings.Contains(frame, unwanted) == negated {
			t.Fatalf("want %q in:\n%s", text, frame)
		}
	}
}

func TestKeysMoveAndOpen(t *testing.T) {
	source, b := fleet(40), &board{}
	expect(t, b, "loading")
	source.refresh(t, b)
	expect(t, b, "40 pipelines, 1 sick, 120 tasks", "> p07", "the broker is down", "1 to 15 of 40")
	b.press(screen.End)
	expect(t, b, "> p39", "!p07")
	b.press(screen.Up)
	b.press(screen.Open)
	source.refresh(t, b)
	expect(t, b, "p38  healthy", "████████░░  80%  bottleneck", `"\x1b[2J\u202e漢"  30%`, "▁▅█", "decision 29", "!decision 0")
	b.press(screen.End)
	expect(t, b, "decision 0", "!bottleneck")
	b.press(screen.Back)
	expect(t, b, "> p38")
}

func TestTypingSearchesAndIsNotTakenForCommands(t *testing.T) {
	source, b := fleet(40), &board{}
	strike := func(strokes ...screen.Stroke) {
		for _, stroke := range strokes {
			if b.strike(stroke) {
				t.Fatalf("%q quits", stroke)
			}
		}
		source.refresh(t, b)
	}
	strike("/", "p", "3", "q")
	expect(t, b, "search: p3q", "No pipeline matches", "40 pipelines")
	strike("\x7f", "\r")
	expect(t, b, "> p30", "p39", "!p07")
	strike("j", "\r")
	expect(t, b, "p31  healthy", "bottleneck")
	strike("\x1b", "\x1b")
	expect(t, b, "> p31", "!search: ")
}

func TestItSaysWhenItIsCutOffOrEmpty(t *testing.T) {
	b := &board{}
	fleet(2).refresh(t, b)
	b.take(Focus{}, Snapshot{}, errors.New("no server answers"))
	expect(t, b, "Cut off", "no server answers", "p01")
	fleet(2).refresh(t, b)
	b.press(screen.Open)
	b.take(Focus{Name: "p00"}, Snapshot{}, &api.Error{Status: http.StatusNotFound})
	fleet(0).refresh(t, b)
	expect(t, b, "no pipelines yet", "!Cut off")
}

func TestEveryFrameFitsAndIsInert(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), &board{}
	for range 300 {
		if b.press(screen.Key(random.IntN(int(screen.Quit)))); random.IntN(2) == 0 {
			fleet(1+random.IntN(30)).refresh(t, b)
		}
		medium := display.Medium{Width: 30 + random.IntN(120), Height: 1 + random.IntN(40)}
		frame := b.draw(medium, time.Now())
		for _, line := range frame {
			if len(frame) != medium.Height || display.Width(line) > medium.Width ||
				strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
				t.Fatalf("on %+v there are %d lines, with %q", medium, len(frame), line)
			}
		}
	}
}
