package dataplane_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// pastIdleness is a little more than it takes a silent partition to turn idle.
const pastIdleness = 6 * time.Second

func observe(t *testing.T, job *dataplane.Job) pipeline.Observation {
	t.Helper()
	observed, err := job.Observe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return observed
}

func awaitHeldBy(t *testing.T, job *dataplane.Job, words string) (watermark *pipeline.Watermark) {
	t.Helper()
	eventually(t, "the watermark is held by "+words, func() bool {
		stages := observe(t, job).Stages
		watermark = stages[len(stages)-1].Watermark
		return strings.Contains(watermark.HeldBy, words)
	})
	return watermark
}

// seconds returns so many records, of which perSecond have each second since the time of at(0).
func seconds(count, perSecond int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"t": %d}`, 1_600_000_021+i/perSecond)
	}
	return lines
}

func TestASilentPartitionIsNamedAndThenLeftOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"a.log", "b.log", "c.log"} {
		appendLines(t, dir, name, at(0), at(1), at(2))
	}
	appendLines(t, dir, "silent.log", at(0), at(0))
	spec, out := parse(t, dir, "steps:"+followLogs+minuteCounts), &output{}
	job := start(t, spec, evenPlan(spec, 1, 6, pipeline.Hash), dataplane.Options{Stdout: out})
	awaitHeldBy(t, job, `silent.log" in step read`)

	watermark := awaitHeldBy(t, job, "all input")
	if want := time.Date(2020, 9, 13, 12, 29, 1, 0, time.UTC); !watermark.At.Equal(want) {
		t.Errorf("the watermark is at %v", watermark.At)
	}
	awaitRows(t, out, window(0, 5), window(1, 3))
	appendLines(t, dir, "silent.log", at(3))
	awaitRows(t, out, window(0, 5), window(1, 3), window(2, 3))
}

func TestASilentSourceWithNoPartitionsIsLeftOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(1))
	silent, feed := io.Pipe()
	defer feed.Close() //nolint:errcheck // Closing a pipe cannot fail.
	spec, out := parse(t, dir, "steps:"+followLogs+`
    name: logs
  - name: pipe
    read: {url: "-", fields: {t: time}, time: t, follow: true}
  - filter: t != nil
    from: [logs, pipe]`+minuteCounts), &output{}
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{Stdin: silent, Stdout: out})
	awaitHeldBy(t, job, "step pipe, which has shown no time yet")
	awaitRows(t, out, window(0, 1))
}

// stalling is an output whose first write takes long.
type stalling struct{ once sync.Once }

func (s *stalling) Write(text []byte) (int, error) {
	s.once.Do(func() { time.Sleep(pastIdleness) })
	return len(text), nil
}

func TestABlockedPipelineMakesNoPartitionIdle(t *testing.T) {
	t.Parallel()
	const records = 30_000
	dir := t.TempDir()
	for name, perSecond := range map[string]int{"a.log": 1, "b.log": 10, "c.log": 100} {
		appendLines(t, dir, name, seconds(records, perSecond)...)
	}
	spec := parse(t, dir, "steps:"+followLogs+`
  - write: {url: "-"}
  - {from: read, aggregate: {window: {tumble: 1s}, compute: {n: count()}}}
  - write: {url: "${DIR}/out"}`)
	job := start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{Stdout: &stalling{}})
	// A move of state that waits behind the blocked sink is no silence either.
	eventually(t, "records flow", func() bool { return job.Records().Read > 0 })
	if err := job.Apply(t.Context(), evenPlan(spec, 2, 3, pipeline.Hash)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "all is read", func() bool { return job.Records().Read == 3*records })
	job.Stop()
	if finish(t, job); job.Records().Rejected != 0 {
		t.Errorf("got %+v", job.Records())
	}
}

const minutesToFile = "steps:" + followLogs + `
  - aggregate: {window: {tumble: 1m}, compute: {n: count(), t: min(t)}}
  - select: [t, n]
  - write: {url: "${DIR}/out"}`

func (c *cluster) startOnTwoWorkers(source string) *dataplane.Job {
	c.t.Helper()
	definition, spec := define(c.t, c.dir, source)
	return c.mustStart(definition, c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" }))
}

func TestAnIdlePartitionIsWaitedForAgainAfterARestart(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	appendLines(t, c.dir, "a.log", at(0), at(0))
	appendLines(t, c.dir, "b.log", at(0), at(0))
	job := c.startOnTwoWorkers(minutesToFile)
	awaitHeldBy(t, job, "all input")
	job.Stop()
	finish(t, job)

	for _, name := range []string{"a.log", "b.log"} {
		appendLines(t, c.dir, name, at(1), at(2), at(3))
	}
	job = c.startOnTwoWorkers(minutesToFile)
	if c.awaitCheckpointOf(10); job.Records().Late != 0 {
		t.Errorf("got %+v", job.Records())
	}
}

func TestTimesADayAheadAreSetAsideThroughARestart(t *testing.T) {
	t.Parallel()
	const honest = 5000
	c, now := newCluster(t), time.Now().Unix()
	future := fmt.Sprintf(`{"t": %d}`, now+24*60*60)
	for lap := 1; lap <= 2; lap++ {
		good := slices.Repeat([]string{fmt.Sprintf(`{"t": %d}`, now+int64(lap))}, honest/2)
		// The second would bear out the first, if that were all it took.
		appendLines(t, c.dir, "a.log", slices.Concat(good, []string{future, future}, good)...)
		job := c.startOnTwoWorkers(minutesToFile)
		c.awaitCheckpointOf(lap * (honest + 2))
		job.Stop()
		if finish(t, job); job.Records().Late != 0 || job.Records().Rejected != int64(2*lap) {
			t.Fatalf("got %+v", job.Records())
		}
	}
	for _, reject := range readRejects(t, c.dir) {
		if reject.Record != future || !strings.Contains(reject.Reason, "ahead of this machine's clock") {
			t.Errorf("got %+v", reject)
		}
	}
}

func TestASourceThatIsAlwaysHoursAheadIsFollowed(t *testing.T) {
	dir, ahead := t.TempDir(), time.Now().Add(9*time.Hour).Unix()
	for _, later := range []int64{0, 0, 7200, 7260, 7260} {
		appendLines(t, dir, "a.log", fmt.Sprintf(`{"t": %d}`, ahead+later))
	}
	job, out := startMinutes(t, dir, followLogs)
	eventually(t, "two windows have closed", func() bool { return len(out.lines()) == 2 })
	if job.Records().Rejected != 0 {
		t.Errorf("got %+v", job.Records())
	}
}

func TestEveryLateRecordIsCountedAndKept(t *testing.T) {
	const late = 100
	dir := t.TempDir()
	appendLines(t, dir, "a.log", append([]string{at(10), at(11)}, slices.Repeat([]string{at(1)}, late)...)...)
	job, _ := startMinutes(t, dir, strings.Replace(followLogs, "follow", "lateness: 1m, follow", 1))
	eventually(t, "they are counted", func() bool { return observe(t, job).Records.Late == late })
	job.Stop()
	finish(t, job)
	kept := slices.DeleteFunc(readRejects(t, dir), func(r rejects.Reject) bool {
		return r.Record != at(1) || !strings.HasPrefix(r.Reason, "late: its window ended at 2020-09-13T12:29:00Z")
	})
	if len(kept) != late {
		t.Errorf("%d are in the rejects", len(kept))
	}
}

func TestAPartitionFarAheadWaitsForTheOthers(t *testing.T) {
	inBulk(t)
	const records, mostAhead = 300_000, 200_000
	dir := t.TempDir()
	appendLines(t, dir, "fast.log", seconds(records, 1)...)
	appendLines(t, dir, "slow.log", seconds(records-2, 10)...)
	spec, out := parse(t, dir, "steps:"+followLogs+`
  - aggregate: {window: {tumble: 1s}, compute: {n: count()}}
  - aggregate: {window: {tumble: 3650d}, compute: {n: sum(n), windows: count()}}
  - select: [n, windows]
  - write: {url: "-"}`), &output{}
	job := start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{Stdout: out})
	eventually(t, "only the fast one has records left, which wait", func() bool {
		observed := observe(t, job)
		if ahead := observed.Records.Read - records; ahead > mostAhead {
			t.Fatalf("%d records of the fast one are read", ahead)
		}
		source := observed.Stages[0].Source
		if source.Stalled != source.Held {
			t.Fatalf("records that only wait their turn are said to be unreadable: %+v", source)
		}
		return observed.Records.Read >= records && source.Held > 0 && source.Held == source.Backlog
	})
	level := seconds(records, 1)[records-1]
	appendLines(t, dir, "slow.log", level, level)
	eventually(t, "all is read", func() bool { return observe(t, job).Records.Read == 2*records })
	job.Stop()
	finish(t, job)
	expectLines(t, out.lines(), fmt.Sprintf(`{"n":%d,"windows":%d}`, 2*records, records))
}

func TestDaysFollowTheirZone(t *testing.T) {
	for _, c := range []struct{ zone, instant, start, end string }{
		{"Europe/Berlin", `"2024-03-31T21:59:59.5Z"`, "2024-03-30T23", "2024-03-31T22"},
		{"Europe/Berlin", `"2024-10-27T00:00:00+02:00"`, "2024-10-26T22", "2024-10-27T23"},
		{"Europe/Berlin", `"2040-12-31 12:00:00"`, "2040-12-30T23", "2040-12-31T23"},
		// The first has no midnight, and the second has two.
		{"America/Sao_Paulo", "1541300400", "2018-11-04T03", "2018-11-05T02"},
		{"America/Havana", `"1699162200000"`, "2023-11-05T04", "2023-11-06T05"},
		{"Asia/Tokyo", "0", "1969-12-31T15", "1970-01-01T15"},
	} {
		for _, pace := range []string{"", ", replay: {rate: 1000}"} {
			dir := t.TempDir()
			got := runRescaled(t, dir, `
  - read: {url: "-", fields: {t: time}, time: t`+pace+`}
  - aggregate: {window: {tumble: 1d, zone: `+c.zone+`}, compute: {n: count()}}`,
				`{"t": `+c.instant+`}`, `{"t": null}`, `{"t": "yesterday"}`)
			expectLines(t, got, fmt.Sprintf(`{"window_start":"%s:00:00Z","window_end":"%s:00:00Z","n":1}`, c.start, c.end))
			if rejects := readRejects(t, dir); len(rejects) != 2 {
				t.Errorf("the records with no good time gave %+v", rejects)
			}
		}
	}
}
