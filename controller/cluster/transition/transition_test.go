package transition

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

func TestFitTakesWhatThereIsAndCutsGrowthFirst(t *testing.T) {
	spec, err := pipeline.Definition{Name: "p", File: "p.yaml", Directory: "/data", Text: `steps:
  - {name: in, read: {url: in.json, follow: true, fields: {a: string}}}
  - {name: count, parallelism: {min: 1, max: 32}, aggregate: {by: [a], compute: {n: count()}}}
  - write: {url: p/, format: json}
`}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	sized := func(from []pipeline.StagePlan) []pipeline.StagePlan {
		return WithPins(from, map[string]int{"in": 1 + random.IntN(8), "count": 1 + random.IntN(32)})
	}
	for range 300 {
		current := sized(scaler.FirstStages(spec, 1))
		wanted, slots := sized(current), random.IntN(40)
		got, err := Fit(spec, current, wanted, nil, slots)
		if (err != nil) != (slots < 2) ||
			err == nil && (!scaler.Fits(spec, got) || pipeline.CountTasks(got) != min(slots, pipeline.CountTasks(wanted))) {
			t.Fatalf("%d tasks in %d slots became %d: %v", pipeline.CountTasks(wanted), slots, pipeline.CountTasks(got), err)
		}
		for i, stage := range got {
			if slots >= pipeline.CountTasks(current) && stage.Parallelism < min(current[i].Parallelism, wanted[i].Parallelism) {
				t.Fatalf("%s shrank so that another could grow", stage.Name)
			}
		}
	}
}

func TestAReasonNamesMovesAndFreedWorkers(t *testing.T) {
	on := func(workers string) []pipeline.StagePlan {
		return []pipeline.StagePlan{{Name: "s", Workers: strings.Fields(workers)}}
	}
	for after, want := range map[string]string{
		"a b c d e f g": "",
		"a b c d e":     "; freeing f",
		"a c c d e f":   "; moving s/1 b → c; freeing b",
		"a":             "; freeing b, c, d, e and 1 more",
	} {
		if got := Moving("", "", on("a b c d e f"), on(after)).Reason; got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}
