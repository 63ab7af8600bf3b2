package dataplane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

// run starts the next attempt, led by a and with all other tasks on b. Standard output becomes the file "out".
func (c *cluster) run(source string) *dataplane.Job {
	c.t.Helper()
	definition, spec := define(c.t, c.dir, strings.Replace(source, `url: "-"`, `url: "${DIR}/out"`, 1))
	return c.mustStart(definition, c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" }))
}

func (c *cluster) stop(job *dataplane.Job) {
	c.t.Helper()
	job.Stop()
	finish(c.t, job)
}

func (c *cluster) awaitRows(want ...string) {
	c.t.Helper()
	var got []string
	eventually(c.t, "the rows have been published", func() bool {
		text, _ := os.ReadFile(filepath.Join(c.dir, "out")) // It may not be there yet.
		got = splitLines(string(text))
		return len(got) >= len(want)
	})
	expectLines(c.t, sorted(got), want...)
}

func (c *cluster) remove(name string) {
	c.t.Helper()
	if err := os.Remove(filepath.Join(c.dir, name)); err != nil {
		c.t.Fatal(err)
	}
}

func TestRowsThatWereNotYetWrittenSurviveARestart(t *testing.T) {
	c := newCluster(t)
	appendLines(t, c.dir, "input", "written")
	job := c.run(fmt.Sprintf(followedCounts, "1ms"))
	c.awaitRows(`{"line":"written","n":1}`)
	c.stop(job)

	appendLines(t, c.dir, "input", "waiting")
	job = c.run(fmt.Sprintf(followedCounts, "1h"))
	c.awaitCheckpointOf(2)
	c.stop(job)

	c.run(fmt.Sprintf(followedCounts, "1ms"))
	c.awaitRows(`{"line":"waiting","n":1}`, `{"line":"written","n":1}`)
}

func TestAFileThatIsGoneHoldsNoWindowAfterARestart(t *testing.T) {
	t.Parallel()
	c, source := newCluster(t), "steps:"+followLogs+minuteCounts
	appendLines(t, c.dir, "a.log", at(0), at(0))
	appendLines(t, c.dir, "b.log", at(0), at(5))
	job := c.run(source)
	c.awaitCheckpointOf(4)
	c.remove("a.log")
	c.awaitRows(window(0, 3))
	c.stop(job)

	c.run(source)
	appendLines(t, c.dir, "b.log", at(10))
	c.awaitRows(window(0, 3), window(5, 1))
}

func TestAFileThatAnEditAddsCannotReopenAWindow(t *testing.T) {
	c := newCluster(t)
	appendLines(t, c.dir, "a.log", at(0), at(0), at(5))
	job := c.run("steps:" + followLogs + minuteCounts)
	c.awaitRows(window(0, 2))
	c.stop(job)

	appendLines(t, c.dir, "history", at(0), at(5))
	appendLines(t, c.dir, "a.log", at(10))
	edited := "steps:" + followLogs + `
    name: live
  - {name: history, read: {url: "${DIR}/history", fields: {t: time}, time: t}}
  - {from: [live, history], select: [t]}` + minuteCounts
	job = c.run(edited)
	c.awaitRows(window(0, 2), window(5, 2))
	c.stop(job)
	if want := (pipeline.RecordCounts{Read: 6, Written: 2, Rejected: 1, Late: 1}); job.Records() != want {
		t.Errorf("got %+v, want %+v", job.Records(), want)
	}

	// What has been read to its end is not needed again.
	c.remove("history")
	appendLines(t, c.dir, "a.log", at(11))
	c.run(edited)
	c.awaitRows(window(0, 2), window(5, 2), window(10, 1))
}
