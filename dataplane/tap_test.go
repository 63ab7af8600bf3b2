package dataplane_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

// viewer asks for one step's samples in turn.
type viewer struct {
	job  *dataplane.Job
	step string
	// last is the latest answer, and the rest sums all of them.
	last             pipeline.Sample
	records          []string
	passed, tooLarge int64
}

func (v *viewer) look(t *testing.T) {
	t.Helper()
	var err error
	if v.last, err = v.job.Sample(t.Context(), v.step, v.last.Next); err != nil {
		t.Error(err)
	}
	for _, record := range v.last.Records {
		v.records = append(v.records, string(record))
	}
	v.passed, v.tooLarge = v.passed+v.last.Passed, v.tooLarge+v.last.TooLarge
}

// It runs alone, since its taps stay open for only a few seconds.
func TestSamplesShowEachKindOfStep(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "input", `{"text": "x", "n": 0}`)
	spec := parse(t, dir, `steps:
  - read: {url: "${DIR}/input", follow: true, format: json, fields: {text: string, n: int}}
  - filter: n > 1
  - flatmap: {word: words(text)}
  - aggregate: {by: [word], compute: {count: count()}, emit: 10ms}
  - write: {url: "${DIR}/output"}
`)
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{})
	eventually(t, "the first line is read", func() bool { return job.Records().Read == 1 })
	wanted := map[string][]string{
		"read":      {`{"text":"y","n":1}`, `{"text":"a \u001b b","n":2}`},
		"filter":    {`{"text":"a \u001b b"}`},
		"flatmap":   {`{"word":"a"}`, `{"word":"b"}`},
		"aggregate": {`{"word":"a","count":1}`, `{"word":"b","count":1}`},
		"write":     {`{"word":"a","count":1}`, `{"word":"b","count":1}`},
	}
	// A look that is over at once only opens the tap.
	opening, cancel := context.WithCancel(t.Context())
	cancel()
	for step := range wanted {
		if sample, err := job.Sample(opening, step, "no cursor"); err != nil || len(sample.Records) > 0 {
			t.Fatalf("%s began with %s, %v", step, sample.Records, err)
		}
	}
	appendLines(t, dir, "input", `{"text": "y", "n": 1}`, `{"text": "a \u001b b", "n": 2}`,
		fmt.Sprintf(`{"text": %q, "n": 0}`, strings.Repeat("long ", 20_000)))
	eventually(t, "the counts are written", func() bool { return job.Records().Written == 2 && job.Records().Read == 4 })
	for step, want := range wanted {
		v := &viewer{job: job, step: step}
		v.look(t)
		// A task passes over a tap that another is using, so a record may be missing but is counted.
		if len(v.records) == 0 || v.passed < int64(len(want)) ||
			slices.ContainsFunc(v.records, func(record string) bool { return !slices.Contains(want, record) }) {
			t.Errorf("%s showed %.80q of %d, want %q", step, v.records, v.passed, want)
		}
		if fields := fmt.Sprint(v.last.Fields); step == "filter" && fields != "[{text string false} {n int true}]" {
			t.Errorf("the filter's fields are %s", fields)
		}
	}
	if tally := job.Tally(); tally.Filtered != 3 || tally.Written["write"] != 2 {
		t.Errorf("the tally is %+v", tally)
	}
}

func TestSamplesAreBoundedAndFollowTasksAcrossWorkers(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	definition, spec := define(t, c.dir, `steps:
  - read: {url: "generate://text", replay: {rate: 5000}}
  - {name: words, flatmap: {word: words(line)}, parallelism: {min: 1, max: 8}, cost: 1us}
  - aggregate: {by: [word], compute: {count: count()}, emit: 1h}
  - write: {url: "${DIR}/output/"}
`)
	began, job := time.Now(), c.mustStart(definition, c.allOn(spec, 1, "b"))
	first, second := &viewer{job: job, step: "words"}, &viewer{job: job, step: "words"}
	lookUntil := func(records int) {
		eventually(t, "records are sampled", func() bool {
			first.look(t)
			second.look(t)
			return len(first.records) >= records
		})
	}
	lookUntil(110)
	if err := job.ApplyAcross(t.Context(), c.allOn(spec, 1, "c"), c.addresses); err != nil {
		t.Fatal(err)
	}
	lookUntil(len(first.records) + 110)
	// Each of the two workers starts with a second's allowance.
	if most := int(100 * (2 + time.Since(began).Seconds())); len(first.records) > most || first.passed <= int64(len(first.records)) {
		t.Errorf("took %d of %d records, where %d are allowed", len(first.records), first.passed, most)
	}
	if !slices.Equal(first.records[:100], second.records[:100]) {
		t.Error("two viewers saw different records")
	}
}

func TestSamplesOfRandomPipelinesHaveTheirFields(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 7)), t.TempDir()
			expected := newTwin(t, dir, random, false, "${DIR}/input", 1000)
			appendLines(t, dir, "input", expected.input...)
			spec := parse(t, dir, "steps:\n"+strings.Replace(expected.yaml.String(), "\n", "\n    cost: 100us\n", 1))
			job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{})
			atOnce, cancel := context.WithCancel(t.Context())
			cancel()
			check := func() {
				for _, step := range spec.Steps {
					sample, err := job.Sample(atOnce, step.Name, "")
					carried := slices.DeleteFunc(sample.Fields, func(field pipeline.SampledField) bool { return field.Dropped })
					for _, record := range sample.Records {
						var fields map[string]any
						if json.Unmarshal(record, &fields) != nil || len(fields) != len(carried) || err != nil {
							t.Fatalf("step %s has %s for %v: %v", step.Name, record, carried, err)
						}
					}
				}
			}
			check()
			finish(t, job)
			check()
		})
	}
}
