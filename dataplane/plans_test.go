package dataplane_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

//nolint:gochecknoglobals // Test flags are registered so.
var seeds = flag.Uint64("seeds", 60, "how many random pipelines to run")

func TestResultsDoNotDependOnThePlan(t *testing.T) {
	var rescales atomic.Int64
	t.Cleanup(func() {
		if rescales.Load() == 0 {
			t.Error("no pipeline ran long enough to be rescaled")
		}
	})
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
			expected := newTwin(t, dir, random, seed%2 == 1, "-", 100_000)
			spec := parse(t, dir, "steps:\n"+expected.yaml.String())
			input := &trickle{strings.NewReader(strings.Join(expected.input, "\n")), rand.New(rand.NewPCG(seed, 2))}
			job := start(t, spec, randomPlan(random, spec, 1), dataplane.Options{Stdin: input, Memory: budgetOf(t, seed)})
			rescales.Add(int64(finishUnderRescales(t, job, spec, random, 3*time.Millisecond)))
			expected.check(t, dir, job.Records())
		})
	}
}

// Every change of plan empties the backlogs, so most of these runs have few changes or none.
func TestJoinsOfRecordsThatWaitInABacklog(t *testing.T) {
	for seed := range *seeds / 4 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 4)), t.TempDir()
			expected := newTwin(t, dir, random, false, "-", 0, (*twin).join)
			spec := parse(t, dir, "steps:\n"+expected.yaml.String())
			input := &trickle{strings.NewReader(strings.Join(expected.input, "\n")), rand.New(rand.NewPCG(seed, 2))}
			options := dataplane.Options{Stdin: input, Memory: newBudget(t, backlogBudget, t.TempDir())}
			job := start(t, spec, evenPlan(spec, 1, 1+random.IntN(2), pipeline.Hash), options)
			finishUnderRescales(t, job, spec, random, pick(random, 20*time.Millisecond, time.Hour))
			expected.check(t, dir, job.Records())
		})
	}
}

// newTwin makes up a pipeline that begins with some given steps, and puts in dir all that it reads but the source.
func newTwin(
	t *testing.T, dir string, random *rand.Rand, endless bool, source string, rate int, given ...func(*twin, *stream) *stream,
) *twin {
	t.Helper()
	made := &twin{random: random, endless: endless, files: map[string][]string{}}
	if endless {
		made.pace = fmt.Sprintf(", replay: {rate: %d}", rate)
	}
	var first *stream
	first, made.input = made.read(source, 1500)
	for _, step := range given {
		first = step(made, first)
	}
	made.grow(first, 1+random.IntN(6))
	for name, lines := range made.files {
		appendLines(t, dir, name, lines...)
	}
	return made
}

// check compares what a run left in dir with what the twin worked out.
func (w *twin) check(t *testing.T, dir string, records pipeline.RecordCounts) {
	t.Helper()
	for _, written := range w.outputs {
		if diff := compare(t, readLines(t, dir, written.name), written); diff != "" {
			t.Errorf("%s: %s\n%s", written.name, diff, &w.yaml)
		}
	}
	var rejected []string
	for _, reject := range readRejects(t, dir) {
		rejected = append(rejected, fmt.Sprintf("%s:%d", reject.Step, reject.Line))
		lines, other := w.files[filepath.Base(reject.File)]
		if !other {
			lines = w.input
		}
		if reject.Line > 0 && reject.Record != lines[reject.Line-1] {
			t.Errorf("line %d was rejected as %q", reject.Line, reject.Record)
		}
	}
	if diff := difference(sorted(rejected), sorted(w.rejects)); diff != "" {
		t.Errorf("rejects: %s\n%s", diff, &w.yaml)
	}
	read := len(w.input) + w.sideRecords
	if records.Read != int64(read) || records.Rejected != int64(len(rejected)) {
		t.Errorf("counted %+v for %d lines and %d rejects", records, read, len(rejected))
	}
}

func compare(t *testing.T, lines []string, expected *stream) string {
	t.Helper()
	var got, want []string
	latest := map[string]string{}
	for _, line := range lines {
		var values map[string]any
		if err := json.Unmarshal([]byte(line), &values); err != nil || len(values) != len(expected.fields) {
			t.Fatalf("%q is not a row of %v: %v", line, expected.fields, err)
		}
		text, key := canonical(values, expected.fields), canonical(values, expected.updatedBy)
		if expected.updatedBy != nil && latest[key] == text {
			t.Errorf("%s was written again unchanged", text)
		}
		got, latest[key] = append(got, text), text
	}
	if expected.updatedBy != nil {
		got = slices.Collect(maps.Values(latest))
	}
	for _, row := range expected.rows {
		want = append(want, canonical(row.values, expected.fields))
	}
	if expected.ordered {
		return difference(got, want)
	}
	return difference(sorted(got), sorted(want))
}

// trickle gives its text in pieces of random size, with pauses in which plans can change.
type trickle struct {
	text   io.Reader
	random *rand.Rand
}

func (r *trickle) Read(buffer []byte) (int, error) {
	time.Sleep(100 * time.Microsecond)
	return r.text.Read(buffer[:min(len(buffer), 1+r.random.IntN(16<<10))])
}

// So many keys fill the combiners, make them rest, and spread each store over shards.
func TestLargeStateSurvivesRescales(t *testing.T) {
	inBulk(t)
	const keys = 400_000
	var input strings.Builder
	want := make([]string, keys)
	for i := range 2 * keys {
		fmt.Fprintf(&input, "key %d\n", i%keys)
		want[i%keys] = fmt.Sprintf(`{"line":"key %d","n":2}`, i%keys)
	}
	spec := parse(t, t.TempDir(), `
steps:
  - read: {url: "-"}
  - aggregate: {by: [line], compute: {n: count()}}
  - write: {url: "-"}`)
	slices.Sort(want)
	for _, pause := range []time.Duration{100 * time.Millisecond, time.Hour} {
		var out output
		options := dataplane.Options{Stdin: strings.NewReader(input.String()), Stdout: &out}
		job := start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), options)
		finishUnderRescales(t, job, spec, rand.New(rand.NewPCG(1, 1)), pause)
		expectLines(t, sorted(out.lines()), want...)
	}
}

func TestApplyRefusesPlansThatDoNotFit(t *testing.T) {
	spec := parse(t, t.TempDir(), `
steps:
  - read: {url: "generate://text?rate=10"}
  - aggregate: {by: [line]}
  - write: {url: "-"}`)
	job := start(t, spec, evenPlan(spec, 5, 2, pipeline.Hash), dataplane.Options{Stdout: io.Discard})
	for problem, spoil := range map[string]func(*pipeline.Plan){
		"stale":        func(p *pipeline.Plan) { p.Epoch = 4 },
		"1 stages":     func(p *pipeline.Plan) { p.Stages = p.Stages[:1] },
		"stage other":  func(p *pipeline.Plan) { p.Stages[0].Name = "other" },
		"0 tasks":      func(p *pipeline.Plan) { p.Stages[0].Parallelism = 0 },
		"partitioning": func(p *pipeline.Plan) { p.Stages[1].Partitioning = pipeline.Auto },
		"key group":    func(p *pipeline.Plan) { p.Stages[1].Owners = slices.Repeat([]uint16{3}, pipeline.KeyGroups) },
	} {
		plan := evenPlan(spec, 6, 3, pipeline.TSA)
		spoil(&plan)
		if err := job.Apply(t.Context(), plan); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want an error about %q", err, problem)
		}
	}
	if observed, _ := job.Observe(t.Context()); observed.Epoch != 5 || len(observed.Stages[1].Tasks) != 2 {
		t.Errorf("a refused plan changed the job: %+v", observed.Stages)
	}
}
