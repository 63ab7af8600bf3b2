package dataplane_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

func TestRulesDoNotDependOnThePlan(t *testing.T) {
	for seed := range *seeds / 3 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, dir, records := rand.New(rand.NewPCG(seed, 4)), t.TempDir(), 1000
			if seed%12 == 5 {
				// One key then has more records than a visit takes.
				records = 8000
			}
			expected := newRuleTwin(random, seed, "-", 100_000, records)
			spec := parse(t, dir, "steps:\n"+expected.yaml.String())
			input := &trickle{strings.NewReader(strings.Join(expected.input, "\n")), rand.New(rand.NewPCG(seed, 2))}
			job := start(t, spec, randomPlan(random, spec, 1), dataplane.Options{Stdin: input, Memory: budgetOf(t, seed)})
			finishUnderRescales(t, job, spec, random, 3*time.Millisecond)
			expected.check(t, dir, job.Records())
		})
	}
}

func TestRulesDoNotDependOnWorkersOrCrashes(t *testing.T) {
	for seed := range max(*seeds/15, 1) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, c := rand.New(rand.NewPCG(seed, 5)), newCluster(t)
			for _, host := range c.hosts {
				host.Memory = budgetOf(t, seed)
			}
			expected := newRuleTwin(random, seed, "${DIR}/input", 2000, 1000)
			appendLines(t, c.dir, "input", expected.input...)
			definition, spec := define(t, c.dir, "steps:\n"+strings.Replace(expected.yaml.String(), "\n", "\n    cost: 300us\n", 1))
			for faults, finished := 0, false; !finished; faults++ {
				lead := pick(random, "a", "b", "c")
				nextPlan := func() pipeline.Plan {
					return c.place(randomPlan(random, spec, 0), lead, func() string { return pick(random, "a", "b", "c") })
				}
				job := c.mustStart(definition, nextPlan())
				c.disturb(job, random, nextPlan, faults < 4)
				if finished = job.Finished(); finished {
					expected.check(t, c.dir, job.Records())
				}
			}
		})
	}
}

// startRule runs some steps on a followed file whose records have a key k, a number n and, if timed, a time t.
func startRule(t *testing.T, dir string, timed bool, steps string) (*dataplane.Job, *output) {
	t.Helper()
	fields := "fields: {k: string, n: int}"
	if timed {
		fields = "fields: {k: string, n: int, t: time}, time: t"
	}
	spec, out := parse(t, dir, fmt.Sprintf(`
steps:
  - read: {url: "${DIR}/input", follow: true, %s}%s
  - write: {url: "-"}`, fields, steps)), &output{}
	return start(t, spec, evenPlan(spec, 1, 3, pipeline.Hash), dataplane.Options{Stdout: out}), out
}

func reading(key string, second, n int) string {
	return fmt.Sprintf(`{"k": %q, "n": %d, "t": %d}`, key, n, 1_600_000_000+second)
}

func TestTimersFireByArrivalWithNoFurtherRecord(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{
		"alert: {by: k, when: n > 1, for: 50ms}\n  - select: [k, alert]":                          `{"k":"a","alert":"raised"}`,
		"states: {by: k, start: x, transitions: {to: y, after: 50ms}}\n  - select: [k, to_state]": `{"k":"a","to_state":"y"}`,

		"sequence: {by: k, steps: [when: n > 1, {when: n < 1, absent: true}], within: 50ms}\n  - select: [k]": `{"k":"a"}`,
		"aggregate: {by: k, window: {count: 9}, ttl: 50ms, compute: {n: count()}}":                            `{"k":"a","n":1}`,
	} {
		dir := t.TempDir()
		appendLines(t, dir, "input", reading("a", 0, 2))
		_, out := startRule(t, dir, false, "\n  - "+rule)
		awaitRows(t, out, want)
	}
}

func TestTheNewestRecordDoesNotWaitForAnother(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendLines(t, dir, "input", reading("a", 0, 0), reading("a", 1, 0), reading("a", 2, 5))
	_, out := startRule(t, dir, true, `
  - alert: {by: k, when: n > 1}
  - select: [n]`)
	awaitRows(t, out, `{"n":5}`)
}

func TestStoppingRaisesNoAlertThatIsNotDue(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"alert: {by: k, when: n > 1, for: 1h}", "silence: {by: k, for: 1h}"} {
		dir := t.TempDir()
		appendLines(t, dir, "input", reading("a", 0, 2))
		job, out := startRule(t, dir, false, "\n  - "+rule)
		eventually(t, "the record is read", func() bool { return job.Records().Read == 1 })
		job.Stop()
		finish(t, job)
		expectLines(t, out.lines())
	}
}

func TestADeadSourceRaisesOneAlert(t *testing.T) {
	t.Parallel()
	for _, timed := range []bool{false, true} {
		dir := t.TempDir()
		var fleet []string
		for device := range 50 {
			fleet = append(fleet, reading(fmt.Sprint("d", device), 0, 0))
		}
		appendLines(t, dir, "input", fleet...)
		job, out := startRule(t, dir, timed, `
  - silence: {by: k, for: 500ms, ends: true}
  - filter: silence_since != nil
  - select: [k, silence]`)
		awaitRows(t, out, `{"k":null,"silence":"source_down"}`)
		// The others have their time again when the first is back.
		appendLines(t, dir, "input", reading("d0", 60, 0))
		eventually(t, "the source is back", func() bool { return len(out.lines()) >= 2 })
		job.Stop()
		finish(t, job)
		expectLines(t, out.lines()[:2], `{"k":null,"silence":"source_down"}`, `{"k":null,"silence":"source_back"}`)
		if text := strings.Join(out.lines(), "\n"); strings.Contains(text, "silent") {
			t.Errorf("devices were reported while their source was down:\n%.200s", text)
		}
	}
}

func TestPartialMatchesAreBounded(t *testing.T) {
	t.Parallel()
	for overlap, want := range map[bool]pipeline.RecordCounts{
		false: {Read: 11, Written: 1},
		true:  {Read: 11, Written: 3, Rejected: 7},
	} {
		dir := t.TempDir()
		for second := range 11 {
			appendLines(t, dir, "input", reading("a", second, second/10))
		}
		job, _ := startRule(t, dir, true, fmt.Sprintf(`
  - sequence: {by: k, steps: [when: n == 0, when: n == 1], limit: 3, overlap: %t}`, overlap))
		eventually(t, "all is read", func() bool { return job.Records().Read == 11 })
		job.Stop()
		if finish(t, job); job.Records() != want {
			t.Errorf("with overlap %t: got %+v, want %+v", overlap, job.Records(), want)
		}
	}
}

func TestAConditionThatFailsOnEarlierRecordsRejectsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendLines(t, dir, "input", reading("a", 0, 6), reading("a", 1, 0), reading("a", 2, 3))
	job, out := startRule(t, dir, true, `
  - map: {parts: 'split(k + " b", " ")', odd: n % 2 == 1, half: n / 2}
  - sequence:
      steps: [{name: x, when: n == 6}, {name: y, when: x.n % n == 0}]
      compute: {parts: x.parts, odd: y.odd, half: y.half}
  - select: [parts, odd, half]`)
	awaitRows(t, out, `{"parts":["a","b"],"odd":true,"half":1.5}`)
	job.Stop()
	finish(t, job)
	if rejects := readRejects(t, dir); len(rejects) != 1 || !strings.Contains(rejects[0].Record, `"n":0`) {
		t.Errorf("got the rejects %+v", rejects)
	}
}

func TestExpiredKeysLeaveTheState(t *testing.T) {
	t.Parallel()
	for _, step := range []string{
		"aggregate: {by: k, compute: {n: distinct(n)}, ttl: 1m}", "aggregate: {by: k, window: {count: 9}, ttl: 1m}",
		"join: {with: read, on: k, kind: asof, ttl: 1m}\n    from: read", "alert: {by: k, when: n > 0, ttl: 1m}",
	} {
		dir := t.TempDir()
		var lines []string
		for device := range 1000 {
			lines = append(lines, reading(fmt.Sprint("d", device), 0, 1))
		}
		appendLines(t, dir, "input", append(lines, reading("d0", 2, 1))...)
		job, _ := startRule(t, dir, true, "\n  - "+step)
		held := func() (rows int) {
			observed, _ := job.Observe(t.Context())
			for _, task := range observed.Stages[1].Tasks {
				rows += int(task.StateRows)
			}
			return rows
		}
		eventually(t, "the keys are held", func() bool { return held() >= 1000 })
		appendLines(t, dir, "input", reading("d0", 100, 1))
		eventually(t, "the keys are forgotten", func() bool { return held() < 10 })
	}
}

func TestAJobThatWatchesItsSourceDoesNotDoze(t *testing.T) {
	t.Parallel()
	c, began := newCluster(t), time.Now()
	appendLines(t, c.dir, "input", reading("a", 0, 0), reading("a", 0, 0))
	definition, spec := define(t, c.dir, `steps:
  - read: {url: "${DIR}/input", follow: true, fields: {t: time}, time: t}
  - silence: {for: 500ms}
  - write: {url: "${DIR}/out"}`)
	c.mustStart(definition, c.place(evenPlan(spec, 0, 1, pipeline.Hash), "a", func() string { return "a" }))
	eventually(t, "the source is down", func() bool { return c.checkpoint().Records.Written > 0 })
	if took := time.Since(began); took > 25*time.Second {
		t.Errorf("it took %v, as a doze does", took)
	}
}
