package dataplane_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

// at is a record so many minutes and one second into a day.
func at(minute int) string { return fmt.Sprintf(`{"t": %d}`, 1_600_000_020+60*minute+1) }

const minuteCounts = `
  - aggregate: {window: {tumble: 1m}, compute: {n: count(), t: min(t)}}
  - select: [t, n]
  - write: {url: "-"}`

// window is the row of minuteCounts for so many records made by at.
func window(minute, count int) string {
	return fmt.Sprintf(`{"t":"2020-09-13T%02d:%02d:01Z","n":%d}`, 12+(27+minute)/60, (27+minute)%60, count)
}

func startMinutes(t *testing.T, dir, reads string) (*dataplane.Job, *output) {
	t.Helper()
	spec, out := parse(t, dir, "steps:"+reads+minuteCounts), &output{}
	return start(t, spec, evenPlan(spec, 1, 3, pipeline.TSA), dataplane.Options{Stdout: out}), out
}

const followLogs = `
  - read: {url: "${DIR}/*.log", fields: {t: time}, time: t, follow: true}`

func awaitRows(t *testing.T, out *output, want ...string) {
	t.Helper()
	eventually(t, "the windows have closed", func() bool { return len(out.lines()) >= len(want) })
	expectLines(t, sorted(out.lines()), want...)
}

func TestFilesThatEndHaveNoLateRecords(t *testing.T) {
	dir := t.TempDir()
	for range 2000 {
		appendLines(t, dir, "a.log", at(300), at(301), at(0))
	}
	job, out := startMinutes(t, dir, `
  - read: {url: "${DIR}/a.log", fields: {t: time}, time: t}`)
	finish(t, job)
	expectLines(t, sorted(out.lines()), window(0, 2000), window(300, 2000), window(301, 2000))
}

func TestLateRecordsAreRejectedVerbatim(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(0), at(10))
	job, out := startMinutes(t, dir, followLogs)
	awaitRows(t, out, window(0, 2))

	appendLines(t, dir, "a.log", at(0), `{}`, at(11))
	awaitRows(t, out, window(0, 2), window(10, 1))
	job.Stop()
	finish(t, job)
	expectLines(t, sorted(out.lines()), window(0, 2), window(10, 1), window(11, 1))

	var reasons []string
	for _, reject := range readRejects(t, dir) {
		reasons = append(reasons, fmt.Sprintf("%d %s %.10s", reject.Line, reject.Record, reject.Reason))
	}
	expectLines(t, sorted(reasons), "4 "+at(0)+" late: its ", "5 {} it has no ")
	if want := (pipeline.RecordCounts{Read: 6, Written: 3, Rejected: 2, Late: 1}); job.Records() != want {
		t.Errorf("got %+v, want %+v", job.Records(), want)
	}
}

func TestOneFutureTimeMakesNothingLate(t *testing.T) {
	for place := range 4 {
		dir := t.TempDir()
		lines := []string{at(0), at(0), at(1), at(2)}
		appendLines(t, dir, "a.log", strings.Join(append(append(lines[:place:place], at(600)), lines[place:]...), "\n"))
		job, out := startMinutes(t, dir, followLogs)
		awaitRows(t, out, window(0, 2), window(1, 1))
		job.Stop()
		finish(t, job)
		expectLines(t, sorted(out.lines()), window(0, 2), window(1, 1), window(2, 1), window(600, 1))
	}
}

func TestTimeThatReallyJumpsIsFollowed(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(0), at(600), at(601))
	_, out := startMinutes(t, dir, followLogs)
	awaitRows(t, out, window(0, 2), window(600, 1))
}

func TestWindowsWaitForTheSlowestFileUntilItIsIdle(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(1), at(2), at(3))
	appendLines(t, dir, "b.log", at(0), at(1))
	job, out := startMinutes(t, dir, followLogs)
	awaitRows(t, out, window(0, 2), window(1, 2), window(2, 1))
	if late := job.Records().Late; late != 0 {
		t.Errorf("%d records were late", late)
	}
}

func TestWindowsWaitForEveryInputOfAUnion(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(1), at(2))
	appendLines(t, dir, "history", at(1), at(0), at(0))
	job, out := startMinutes(t, dir, followLogs+`
    name: live
  - name: history
    read: {url: "${DIR}/history", fields: {t: time}, time: t}
    cost: 20ms
  - filter: t != nil
    from: [live, history]`)
	awaitRows(t, out, window(0, 3), window(1, 2))
	if late := job.Records().Late; late != 0 {
		t.Errorf("%d records were late", late)
	}
}

func TestArrivalWindowsCloseInSilence(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", "only")
	spec, out := parse(t, dir, `
steps:
  - read: {url: "${DIR}/a.log", follow: true}
  - aggregate: {by: [line], window: {tumble: 50ms}}
  - select: [line]
  - write: {url: "-"}`), &output{}
	start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{Stdout: out})
	awaitRows(t, out, `{"line":"only"}`)
}

func TestAWatermarkOnTheEndClosesTheWindow(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), `{"t": 1600000080}`, at(0))
	job, out := startMinutes(t, dir, followLogs)
	awaitRows(t, out, window(0, 1))
	eventually(t, "the last record is late", func() bool { return job.Records().Late == 1 })
}

func TestANewFileCannotReopenAWindow(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(0), at(1))
	job, out := startMinutes(t, dir, followLogs)
	awaitRows(t, out, window(0, 1))
	appendLines(t, dir, "b.log", at(0))
	eventually(t, "its record is late", func() bool { return job.Records().Late == 1 })
}

func TestAClockThatIsMinutesFastMakesNothingLate(t *testing.T) {
	dir, now := t.TempDir(), time.Now().Unix()
	for _, instant := range []int64{now, now, now + 600, now} {
		appendLines(t, dir, "a.log", fmt.Sprintf(`{"t": %d}`, instant))
	}
	job, _ := startMinutes(t, dir, followLogs)
	eventually(t, "all is read", func() bool { return job.Records().Read == 4 })
	job.Stop()
	if finish(t, job); job.Records().Late != 0 {
		t.Errorf("got %+v", job.Records())
	}
}

func TestWindowsOfWindowsCloseWhileInputGoesOn(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "a.log", at(1), at(1), at(2), at(10))
	spec, out := parse(t, dir, "steps:"+followLogs+`
  - aggregate: {window: {tumble: 1m}, compute: {n: count()}}
  - aggregate: {window: {tumble: 5m}, compute: {n: sum(n)}}
  - select: [n]
  - write: {url: "-"}`), &output{}
	start(t, spec, evenPlan(spec, 1, 3, pipeline.Hash), dataplane.Options{Stdout: out})
	awaitRows(t, out, `{"n":3}`)
}
