package dataplane_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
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

func TestSocketsKeepTheirPeersAndRecordsThroughARecovery(t *testing.T) {
	listen := func() *net.TCPListener {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	accept := func(listener *net.TCPListener) net.Conn {
		deadline := time.Now().Add(patience)
		_ = listener.SetDeadline(deadline)
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.SetDeadline(deadline)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	c, in, out := newCluster(t), listen(), listen()
	source := fmt.Sprintf(`
steps:
  - read: {url: "tcp://%s"}
  - aggregate: {compute: {n: count()}, emit: 1ms}
  - write: {url: "tcp://%s"}`, in.Addr(), out.Addr())
	var sender net.Conn
	for attempt := 1; attempt <= 3; attempt++ {
		job := c.run(source)
		if sender == nil {
			sender = accept(in)
		}
		fmt.Fprint(sender, strings.Repeat("record\n", 1000))
		rows, want := bufio.NewScanner(accept(out)), fmt.Sprintf(`{"n":%d}`, 1000*attempt)
		for rows.Text() != want {
			if !rows.Scan() {
				t.Fatalf("attempt %d never wrote %s: %v", attempt, want, rows.Err())
			}
		}
		c.hosts["b"].Keep(func(transport.Job, uint64) bool { return false })
		if job.Wait() == nil {
			t.Fatal("the job outlived its worker")
		}
	}
}
