package dataplane_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// recipe is a rule in the parts that an edit replaces one at a time.
type recipe struct{ read, front, body string }

func (r recipe) source(input string) string {
	return fmt.Sprintf("steps:\n  - read: {%s, %s}\n%s%s", input, r.read, r.front, r.body)
}

func randomRead(random *rand.Rand) string {
	return pick(random, "fields: {k: string, n: int, t: time}", "fields: {t: time, k: string, n: int, s: string}") +
		pick(random, ", time: t, lateness: 2s", ", time: t, lateness: 2s", ", time: t, lateness: 30s")
}

func randomFront(random *rand.Rand) string {
	key, n := random.IntN(4), random.IntN(10)
	return pick(random, "", fmt.Sprintf("  - filter: k == \"k%d\"\n", key),
		fmt.Sprintf("  - filter: k != \"k%d\" && n > %d\n", key, n-5),
		"  - map: {n: 60 % n}\n", fmt.Sprintf("  - map: {n: 60 %% (n - %d)}\n  - filter: n < 4\n", n),
		"  - flatmap: {w: 'split(k, \"k\")'}\n  - select: [k, n, t]\n", "  - filter: n > 100\n")
}

func randomBody(random *rand.Rand) string {
	n := random.IntN(3)
	by := pick(random, "by: [k], ", "")
	window := pick(random, "{tumble: 10s}", "{slide: 5s, size: 15s}", "{session: 1s}", "{count: 7}")
	compute := fmt.Sprintf("compute: {c: count(), v: '%s'}",
		pick(random, fmt.Sprintf("sum(n + %d)", n), "distinct(n)", "last(n)", "max(7 % n)"))
	aggregate := fmt.Sprintf("aggregate: {%swindow: %s, %s}", by, window, compute)
	const write = "write: {url: \"${OUT}\"}"
	steps := pick(random, []string{write}, []string{aggregate, write},
		[]string{aggregate, fmt.Sprint("filter: 10 % c >= ", n), write},
		[]string{"aggregate: {by: [k], window: {tumble: 5s}, compute: {n: sum(n)}}", fmt.Sprintf("map: {n: n * %d}", n),
			"aggregate: {window: {tumble: 20s}, compute: {most: max(n)}}", write},
		[]string{"aggregate: {window: {tumble: 20s}, compute: {most: max(n)}}", write},
		[]string{"aggregate: {by: [k], compute: {total: count(), v: sum(n)}${EMIT}}", write},
		[]string{"aggregate: {compute: {total: count(), v: 'min(k)', w: last(n)}${EMIT}}", write},
		[]string{fmt.Sprintf("alert: {%swhen: n > %d, for: 1s, ends: true}", by, n), write},
		[]string{fmt.Sprintf("states: {by: [k], start: a, transitions: "+
			"[{from: a, to: b, when: n > %d}, {from: b, to: a, after: 3s}]}", n), write},
		[]string{fmt.Sprintf("sequence: {by: [k], within: 5s, steps: [{name: low, when: n < %d}, {when: n > low.n + 5}]}", n), write},
		[]string{"silence: {by: [k, n], for: 40s, ends: true}", write},
		[]string{"{name: all, select: [k, n]}", "{name: low, from: all, filter: n < 0}", "{name: high, from: all, filter: n > 5}",
			"{from: [low, high], " + aggregate + "}", write},
		[]string{"{name: all, select: [k, n]}", "{from: all, write: {url: \"${OUT}-raw/\"}}", "{from: all, " + aggregate + "}", write},
		[]string{"{name: all, select: [k, n]}", "{name: rare, from: all, filter: n == 9}", "{name: other, from: rare, map: {m: n}}",
			"{name: side, from: other, select: [k, m]}", "{from: all, join: {with: side, on: [k], within: 2s}}", write})
	return "  - " + strings.Join(steps, "\n  - ") + "\n"
}

// readings returns lines whose times go on by fits and starts. Some are late, and some bad for one list of fields or for all.
func readings(random *rand.Rand, count int) []string {
	lines, now := make([]string, count), time.Date(2006, 1, 2, 0, 0, 0, 0, time.UTC)
	for i := range lines {
		now = now.Add(time.Duration(random.IntN(4)) * 250 * time.Millisecond)
		at, s := now, `"x"`
		if odd := random.IntN(100); i > 2 && odd < 10 {
			at = now.Add(-pick(random, time.Second, 8*time.Second, time.Minute))
		} else if odd == 10 {
			s = "[]"
		}
		lines[i] = fmt.Sprintf(`{"k":"k%d","n":%d,"s":%s,"t":%q}`, random.IntN(4), random.IntN(15)-5, s, at.Format(time.RFC3339Nano))
		if random.IntN(100) == 0 {
			lines[i] = `{"broken`
		}
	}
	return lines
}

// act is a stretch of input, and the changes to the rules that come before it.
type act struct {
	added, edited map[uint64]string
	removed       uint64
	lines         []string
}

func randomActs(random *rand.Rand, input, emit string, acts int) (script []act, rules uint64) {
	recipes := map[uint64]recipe{}
	for lines := range slices.Chunk(readings(random, 200*acts), 200) {
		next := act{added: map[uint64]string{}, edited: map[uint64]string{}, lines: lines}
		text := func(number uint64) string { return strings.ReplaceAll(recipes[number].source(input), "${EMIT}", emit) }
		for _, number := range slices.Sorted(maps.Keys(recipes)) {
			r := recipes[number]
			switch random.IntN(14) {
			case 0:
				r.read = randomRead(random)
			case 1, 2:
				r.front = randomFront(random)
			case 3:
				r.body = randomBody(random)
			case 4:
				if next.removed == 0 {
					delete(recipes, number)
					next.removed = number
				}
				continue
			default:
				continue
			}
			recipes[number] = r
			next.edited[number] = text(number)
		}
		for range pick(random, 0, 3) + 10*max(1-len(script), 0) {
			rules++
			recipes[rules] = recipe{randomRead(random), randomFront(random), randomBody(random)}
			next.added[rules] = text(rules)
		}
		script = append(script, next)
	}
	return script, rules
}

// play runs the acts. In a world that shares, all sorts of things happen to the groups while their input grows.
func (w *world) play(script []act, rules uint64, share bool) {
	written := 0
	for _, next := range script {
		for _, number := range slices.Sorted(maps.Keys(next.edited)) {
			w.edit(w.rule(number, next.edited[number]))
		}
		if next.removed != 0 {
			w.remove(next.removed)
		}
		var added []transport.Member
		for _, number := range slices.Sorted(maps.Keys(next.added)) {
			added = append(added, w.rule(number, next.added[number]))
		}
		if len(added) > 0 {
			w.add(added, share)
		}
		for lines := range slices.Chunk(next.lines, 40) {
			if appendLines(w.t, w.dir, "input", lines...); share {
				w.disturb(rules)
				time.Sleep(time.Duration(w.random.IntN(20)) * time.Millisecond)
			}
		}
		written += len(next.lines)
		if w.settle(written); share && w.random.IntN(3) > 0 {
			w.mergeAll()
		}
	}
	for _, u := range w.all() {
		u.stop()
	}
}

// rowsOf returns what a rule has written, with only the last of each total.
func (w *world) rowsOf(name string) []string {
	paths, _ := filepath.Glob(filepath.Join(w.dir, name))
	var rows []string
	for _, path := range paths {
		rows = append(rows, readLines(w.t, "", path)...)
	}
	var plain, made []string
	totals := map[string]string{}
	for _, row := range rows {
		if key, _, total := strings.Cut(row, `"total"`); total {
			totals[key] = row
		} else if strings.Contains(row, `"t":`) && !strings.Contains(row, "_") {
			plain = append(plain, row)
		} else {
			made = append(made, row)
		}
	}
	return slices.Concat(plain, sorted(made), slices.Sorted(maps.Values(totals)))
}

func (w *world) expectLike(alone *world, script []act, rules uint64) {
	for number := uint64(1); number <= rules; number++ {
		var told strings.Builder
		for i, each := range script {
			if source := each.added[number] + each.edited[number]; source != "" {
				fmt.Fprintf(&told, "from act %d:\n%s", i, source)
			}
		}
		history := told.String()
		for _, name := range []string{fmt.Sprint("out", number), fmt.Sprint("out", number, "-raw/[^.]*")} {
			if diff := difference(w.rowsOf(name), alone.rowsOf(name)); diff != "" {
				w.t.Errorf("%s: %s\n%s", name, diff, history)
			}
		}
		got, want := w.records(number), alone.records(number)
		if strings.Contains(history, "emit: ") {
			got.Written = want.Written
		}
		if got != want {
			w.t.Errorf("rule %d counted %+v, and alone %+v\n%s", number, got, want, history)
		}
	}
}

func TestMembersGiveWhatTheyGiveAlone(t *testing.T) {
	var lifts, merges atomic.Int64
	t.Cleanup(func() { t.Logf("%d lifts and %d merges", lifts.Load(), merges.Load()) })
	for seed := range max(*seeds/30, 1) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			script, rules := randomActs(rand.New(rand.NewPCG(seed, 5)), `url: "${DIR}/input", follow: true`, ", emit: 1ms", 4)
			grouped, alone := newWorld(t, seed), newWorld(t, seed)
			for _, host := range grouped.hosts {
				host.Memory = budgetOf(t, seed)
			}
			grouped.play(script, rules, true)
			alone.play(script, rules, false)
			grouped.expectLike(alone, script, rules)
			lifts.Add(int64(grouped.lifts))
			merges.Add(int64(grouped.merges))
		})
	}
}

func TestMembersGiveWhatTheyGiveAloneOfInputThatEnds(t *testing.T) {
	for seed := range max(*seeds/30, 1) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			script, rules := randomActs(rand.New(rand.NewPCG(seed, 6)), `url: "${DIR}/input"`, "", 1)
			grouped, alone := newWorld(t, seed), newWorld(t, seed)
			for _, w := range []*world{grouped, alone} {
				appendLines(t, w.dir, "input", script[0].lines...)
				var members []transport.Member
				for number := uint64(1); number <= rules; number++ {
					members = append(members, w.rule(number, script[0].added[number]))
				}
				w.add(members, w == grouped)
				w.heal()
				for _, u := range w.all() {
					finish(t, u.job)
				}
			}
			grouped.expectLike(alone, script, rules)
		})
	}
}
