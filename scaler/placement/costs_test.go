package placement

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

const everyCost = `# A comment.
steps:
  parse: 2us
workers:
  w0:
    speed: 0.5
    delay: 1ms
    steps: {count: 10us}
    links: {w1: 3ms}
  w1:
packing: 2
`

func mustParse(t *testing.T, text string) Costs {
	t.Helper()
	costs, err := ParseCosts("costs.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return costs
}

func TestCostsOverrideMeasurements(t *testing.T) {
	p := simple(2, 1)
	p.Costs = mustParse(t, everyCost)
	p.Stages[0].Steps, p.Stages[0].Seconds, p.Stages[0].Rate = []string{"parse", "count", "write"}, 9e-6, 1000
	m := newModel(p)
	for name, figures := range map[string][2]float64{
		"load on w0": {m.stages[0].on[0].load, 1000 * ((2+3)/0.5 + 10) * 1e-6},
		"load on w1": {m.stages[0].on[1].load, 1000 * (2 + 3 + 3) * 1e-6},
		"delay":      {m.hosts[0].delay, 1e-3},
		"link":       {m.crossing(link{share: 1, hop: hops(0)}, 0, 1) + m.pairs[1][0].extra, 3e-3},
	} {
		if math.Abs(figures[0]-figures[1]) > 1e-12 {
			t.Errorf("%s is %v, not %v", name, figures[0], figures[1])
		}
	}
}

func TestCostsSteerThePlacement(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "w1",
		"# nothing":                           "w1",
		"workers: {w1: {speed: 0.2}}":         "w2",
		"workers: {w1: {delay: 50ms}}":        "w2",
		"workers: {w1: {steps: {s1: 1ms}}}":   "w2",
		"workers: {w1: {links: {w0: 50ms}}}":  "w2",
		"workers: {w1: {links: {gone: 50s}}}": "w1",
	} {
		p := simple(3, 1, 1)
		p.Workers[0].Slots, p.Costs = 1, mustParse(t, text)
		p.Stages[0].Current, p.Stages[1].Current = []string{"w0"}, []string{"w1"}
		if got := mustPlace(t, p).Workers[1][0]; got != want {
			t.Errorf("%q: the task is on %s", text, got)
		}
	}
}

func TestNoPackingLeavesWorkersInUse(t *testing.T) {
	p := simple(4, 4)
	p.Stages[0].Current = slices.Repeat([]string{"w0", "w1", "w2", "w3"}, 2)
	p.Costs = mustParse(t, "packing: 0")
	if result := mustPlace(t, p); moved(p, result) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestFaultsInCostsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nworker: {}":                   `2:1: unknown key "worker"; did you mean "workers"?`,
		"workers:\n  a:\n    sped: 2":    `3:5: unknown key "sped"; did you mean "speed"?`,
		"workers: {a: {speed: 0}}":       "expected a number from 0.001 to 1000",
		"packing: NaN":                   "expected a number",
		"steps:\n  a: 5":                 "2:6: expected a duration",
		"steps: {a: -1s}":                "expected a duration",
		"steps:\n  a:\n    1s: 1s":       "expected a duration",
		"steps:\n  a: 1s\n  a: 2s":       "3:3: this is not valid YAML",
		"steps: 4":                       "name: value",
		"steps: [a]":                     "only names and values",
		"steps: &a {}":                   "only names and values",
		"steps: {":                       "not valid YAML",
		"steps: {}\n---\nsteps: {}":      "one document",
		"workers: {a: {links: {a: 1s}}}": "no link to itself",
		"workers: {a: {links: {b: 1s}}, b: {links: {a: 1s}}}": "given twice",
		strings.Repeat("{a: ", 1000):                          "nested more than",
		strings.Repeat("a", 1000) + ": 1":                     "at most 256 bytes",
		strings.Repeat(" ", maxCostBytes+1):                   "the limit is",
	} {
		_, err := ParseCosts("costs.yaml", []byte(text))
		if _, ok := errors.AsType[*pipeline.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func TestUnknownNamesGetTheNearest(t *testing.T) {
	costs := mustParse(t, everyCost)
	for want, names := range map[string][2][]string{
		`<nil>`: {{"w0", "w1"}, {"parse", "count"}},
		`costs.yaml:9:13: unknown worker "w1"; did you mean "w0"?`:      {{"w0"}, {"parse", "count"}},
		`costs.yaml:8:13: unknown step "count"; did you mean "counts"?`: {{"w0", "w1"}, {"parse", "counts"}},
	} {
		if got := fmt.Sprint(costs.CheckNames(names[0], names[1])); got != want {
			t.Error(got)
		}
	}
}

func FuzzParseCosts(f *testing.F) {
	f.Add(everyCost)
	f.Fuzz(func(t *testing.T, text string) {
		p := simple(2, 2, 2)
		var err error
		if p.Costs, err = ParseCosts("costs.yaml", []byte(text)); err == nil {
			mustPlace(t, p)
		} else if fault, ok := errors.AsType[*pipeline.Error](err); !ok || fault.Line < 1 {
			t.Error(err)
		}
	})
}

func BenchmarkParseCosts(b *testing.B) {
	var text strings.Builder
	text.WriteString("workers:\n")
	for w := 0; text.Len() < maxCostBytes-100; w++ {
		fmt.Fprintf(&text, "  w%d:\n    speed: 2\n", w)
	}
	for b.Loop() {
		if _, err := ParseCosts("costs.yaml", []byte(text.String())); err != nil {
			b.Fatal(err)
		}
	}
}
