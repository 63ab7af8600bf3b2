//go:build integration

package faults

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
)

// ruleOf is a pipeline that counts the numbers from a least one on, into a directory of its name.
func ruleOf(name string, least int) string {
	return fmt.Sprintf(`---
name: %[1]s
labels: {set: rules}
steps:
  - {name: input, read: {url: numbers.jsonl, follow: true, fields: {n: int, key: string}}}
  - filter: n >= %[2]d
  - {name: counts, aggregate: {by: [key], emit: 200ms, compute: {records: count(), total: sum(n * 2)}}}
  - write: {url: %[1]s/}
`, name, least)
}

// copyRule is a pipeline of the same source whose output lets a flow advance.
const copyRule = `---
name: copy
labels: {set: rules}
steps:
  - read: {url: numbers.jsonl, follow: true, fields: {n: int, key: string}}
  - map: {twice: n * 2}
  - write: {url: records/}
`

func (c *cluster) awaitGone(name string) {
	c.t.Helper()
	c.await(func(ctx context.Context) error {
		if _, err := c.Status(ctx, name); err == nil || !strings.Contains(err.Error(), "no pipeline") {
			return fmt.Errorf("%s is still there: %w", name, err)
		}
		return nil
	})
}

// finishRules ends the input, and demands that each rule has counted every record exactly once.
func (f *flow) finishRules(names ...string) {
	f.t.Helper()
	fed := f.stopFeeding()
	f.auditRecords(fed)
	for _, name := range names {
		f.await(func(context.Context) error { return f.auditCounts(name, fed) })
	}
}

func TestAGroupThroughKillsAnEditALiftAndAMerge(t *testing.T) {
	const group = "@numbers-jsonl"
	c := newCluster(t).start(3, 2)
	rules := copyRule + ruleOf("edited", 0) + ruleOf("lifted", 0) + ruleOf("paused", 0) + ruleOf("unshared", 0)
	f := c.flowOf(rules+ruleOf("pruned", 0), c.feed())
	lead := func() string { return f.awaitState(group, "running").Stages[0].Tasks[0].Worker }
	killAndRestart := func(name string) {
		f.Process(name).Kill()
		f.advance()
		f.check(f.Process(name).Start())
		f.awaitMembers(3, 2)
	}
	f.run("stop", "paused")
	killAndRestart(lead())

	rules = strings.Replace(rules, ruleOf("edited", 0), ruleOf("edited", -1), 1)
	rules = strings.Replace(rules, "name: unshared\n", "name: unshared\nshare: false\n", 1) + ruleOf("late", 0)
	f.write(numbersFile, rules)
	f.run("apply", numbersFile, "--prune", "--selector", "set=rules")
	f.awaitGone("pruned")
	killAndRestart(f.leader().Name)
	f.awaitGone(group + "-2")
	f.awaitOutput("has caught up", "explain", group)

	f.run("rescale", "lifted", "counts", "2")
	killAndRestart(lead())
	f.awaitOutput("lifted out of "+group, "explain", "lifted")
	f.run("start", "paused")
	f.finishRules("edited", "lifted", "paused", "unshared", "late")

	f.run("delete", "--selector", "set=rules")
	f.awaitGone(group)
}

func TestRejectsGoAlongThroughAMergeALiftAndTheEndOfTheGroup(t *testing.T) {
	c := newCluster(t).start(1, 1)
	rule := func(name, divisor string) string {
		return fmt.Sprintf(`--- {name: %s, steps: [{name: in, read: {url: in.jsonl, follow: true, fields: {n: int}}},
  {filter: "10 %% (n - %s) >= 0"}, {write: {url: %[1]s/}}]}
`, name, divisor)
	}
	expect := func(name string, count int) {
		t.Helper()
		c.await(func(context.Context) error {
			if got := c.run("rejects", name, "-o", "json"); strings.Count(got, `"reason"`) != count {
				return fmt.Errorf("%s should have %d rejects: %s", name, count, got)
			}
			return nil
		})
	}
	c.write("in.jsonl", "broken\n{\"n\": 1}\n{\"n\": 2}\n{\"n\": 2}\n")
	c.write("early.yaml", rule("a", "1")+rule("b", "0"))
	c.write("late.yaml", rule("late", "2"))
	c.run("apply", "early.yaml")
	expect("a", 2)
	c.run("apply", "late.yaml")
	c.awaitGone("@in-jsonl-2")
	expect("late", 3)
	expect("b", 1)
	c.run("rescale", "late", "in", "2")
	c.run("rescale", "a", "in", "2")
	expect("late", 3)
	c.run("delete", "b")
	expect("late", 3)
	expect("a", 2)
}

func TestAGroupGoesOnFromABackup(t *testing.T) {
	c := newCluster(t).start(1, 1)
	f := c.flowOf(copyRule+ruleOf("first", 0)+ruleOf("second", 0), c.feed())
	f.run("stop", "--selector", "set=rules")
	f.run("cluster", "backup", "backup.tar.gz")
	for _, process := range f.Processes() {
		process.Kill()
		f.check(os.RemoveAll(process.Data()))
	}
	for _, process := range f.Processes() {
		f.check(process.Start())
	}
	f.awaitMembers(1, 1)
	f.says("cluster restore backup.tar.gz", "restored 3 pipelines")
	f.run("start", "--selector", "set=rules")
	f.finishRules("first", "second")
}

func TestIdlePipelinesOutnumberTheSlots(t *testing.T) {
	const count = 100
	c := newCluster(t).start(1, 1)
	var file strings.Builder
	for i := range count {
		c.write(fmt.Sprint("in", i), "")
		fmt.Fprintf(&file, "--- {name: p%d, steps: [{read: {url: in%[1]d, follow: true}}, {write: {url: out%[1]d/}}]}\n", i)
	}
	c.write("idle.yaml", file.String())
	c.run("apply", "idle.yaml")
	for i := range count {
		c.write(fmt.Sprint("in", i), "awake\n")
	}
	c.await(func(ctx context.Context) error {
		status, err := c.Status(ctx, "p99")
		if parts := c.glob("out*/part-*"); err == nil && (len(parts) != count || status.Records.Read != 1) {
			return fmt.Errorf("%d pipelines have written, and the last has %+v", len(parts), status)
		}
		return err
	})
}
