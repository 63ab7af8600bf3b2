package dataplane_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// fleet is one group in this process, with a rule for each device, that follows a file and writes to standard output.
type fleet struct {
	tb      testing.TB
	dir     string
	job     *dataplane.Job
	members []transport.Member
	latest  atomic.Pointer[pipeline.Checkpoint]
	out     output
}

const deviceRule = `name: rule%[1]d
steps:
  - read: {url: input, follow: true, fields: {device: string, at: time, temp: float}, time: at, lateness: 0s}
  - filter: device == "d%[1]d" && temp > %[2]d
  - aggregate: {window: {tumble: 1m}, compute: {n: count(), most: max(temp)}}
  - map: {rule: "%[1]d"}
  - write: {url: "-"}
`

func newFleet(tb testing.TB, devices int, interval time.Duration, rule string) *fleet {
	tb.Helper()
	f := &fleet{tb: tb, dir: tb.TempDir()}
	var file strings.Builder
	for device := range devices {
		fmt.Fprintf(&file, "---\n"+rule, device, 0)
	}
	for i, definition := range f.define(file.String()) {
		f.members = append(f.members, transport.Member{Number: uint64(i + 1), Definition: definition})
	}
	f.latest.Store(&pipeline.Checkpoint{})
	f.feed("")
	f.start(interval)
	return f
}

func (f *fleet) define(file string) []pipeline.Definition {
	definitions, err := pipeline.Define("rules.yaml", []byte(file), os.LookupEnv, f.dir)
	if err != nil {
		f.tb.Fatal(err)
	}
	return definitions
}

func (f *fleet) start(interval time.Duration) {
	spec, err := pipeline.GroupDefinition("@fleet", f.members[0].Definition).Parse()
	store, err2 := blob.Open(filepath.Join(f.dir, "store"))
	if err != nil || err2 != nil {
		f.tb.Fatal(err, err2)
	}
	from := *f.latest.Load()
	f.job = start(f.tb, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{
		Stdout: &f.out, Members: &transport.Table{Members: f.members},
		Checkpoints: &dataplane.Checkpoints{
			Job: transport.Job{Pipeline: "fleet", Attempt: from.Attempt + 1}, Store: store, From: from, Interval: interval,
			CommitGroup: func(_ context.Context, c transport.Commitment) (bool, error) {
				f.latest.Store(&c.Checkpoint)
				return false, nil
			},
		},
	})
}

func (f *fleet) feed(text string) {
	file, err := os.OpenFile(filepath.Join(f.dir, "input"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(text)
	}
	if err != nil || file.Close() != nil {
		f.tb.Fatal(err)
	}
}

// report has the first devices give a reading in some minute, and waits until a checkpoint has that.
func (f *fleet) report(devices, minute int) {
	var lines strings.Builder
	at := time.Date(2006, 1, 2, 0, minute, 0, 0, time.UTC).Format(time.RFC3339)
	for device := range devices {
		fmt.Fprintf(&lines, "{\"device\":\"d%d\",\"at\":%q,\"temp\":20.5}\n", device, at)
	}
	read := f.latest.Load().Records.Read + int64(devices)
	f.feed(lines.String())
	eventually(f.tb, "the readings are saved", func() bool { return f.latest.Load().Records.Read == read })
}

func (f *fleet) edit(device int, definition pipeline.Definition) {
	f.members[device].Definition = definition
	f.members[device].Revision++
	if err := f.job.Amend(f.tb.Context(), transport.Table{Members: f.members[device : device+1]}); err != nil {
		f.tb.Fatal(err)
	}
}

// millisecondsOf returns the processor time that some work takes.
func millisecondsOf(b *testing.B, work func()) float64 {
	b.Helper()
	before := processorTime(b)
	work()
	return (processorTime(b) - before).Seconds() * 1e3
}

// BenchmarkGroup follows a large group through its life. Run it with -benchtime 1x.
func BenchmarkGroup(b *testing.B) {
	for _, devices := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			const edits, idle = 100, 3 * time.Second
			empty := liveHeap()
			f := newFleet(b, devices, dataplane.CommitInterval, deviceRule)
			b.ReportMetric(millisecondsOf(b, func() { f.report(devices, 0) })*1e3/float64(devices), "cpu-us/record")
			b.ReportMetric(float64(liveHeap()-empty)/float64(devices), "bytes/member")
			b.ReportMetric(millisecondsOf(b, func() { time.Sleep(idle) })/idle.Seconds()/10, "idle-%")
			edited := f.define(fmt.Sprintf(deviceRule, 7, 1))[0]
			b.ReportMetric(millisecondsOf(b, func() {
				for range edits {
					f.edit(7, edited)
				}
			})/edits, "cpu-ms/edit")
			b.ReportMetric(millisecondsOf(b, func() {
				f.job.Stop()
				finish(b, f.job)
				f.start(dataplane.CommitInterval)
			}), "cpu-ms/restart")
			f.report(1, 0)
			liveHeap()
			b.ReportMetric(millisecondsOf(b, func() {
				f.feed(`{"device":"none","at":"2006-01-02T00:01:00Z"}` + "\n")
				eventually(b, "all windows have closed", func() bool { return f.job.Records().Written == int64(devices) })
			}), "cpu-ms/closing")
			eventually(b, "that is saved", func() bool { return f.latest.Load().Records.Written == int64(devices) })
			f.report(1, 1)
			b.ReportMetric(float64(f.latest.Load().Written)/1024, "KiB/checkpoint")
		})
	}
}

// BenchmarkGroupOfManyShapes gives each member a window of its own size, and so a shape and a kind.
func BenchmarkGroupOfManyShapes(b *testing.B) {
	const devices, each, idle = 5000, 50, 3 * time.Second
	empty := liveHeap()
	f := newFleet(b, devices, dataplane.CommitInterval, strings.Replace(deviceRule, "tumble: 1m", "tumble: 1%[1]dm", 1))
	f.report(devices, 0)
	b.ReportMetric(float64(liveHeap()-empty)/devices, "bytes/member")
	b.ReportMetric(millisecondsOf(b, func() {
		for device := range devices {
			f.feed(fmt.Sprintf("{\"device\":\"d%d\",\"at\":\"2006-01-02T00:00:00.%04dZ\",\"temp\":20.5}\n", device, device))
			if device%each == 0 {
				time.Sleep(idle * each / devices)
			}
		}
	})/idle.Seconds()/10, "busy-%")
	eventually(b, "all is saved", func() bool { return f.latest.Load().Records.Read == 2*devices })
	b.ReportMetric(millisecondsOf(b, func() { time.Sleep(idle) })/idle.Seconds()/10, "idle-%")
}
