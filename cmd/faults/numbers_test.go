package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	numbers     = "numbers"
	numbersFile = "numbers.yaml"
	// Record n happens n milliseconds after firstMilli, so a window of a second holds perWindow of them.
	firstMilli, perWindow = 1_700_000_000_000, 1000
	feedInterval, perFeed = 20 * time.Millisecond, 20
)

// numbersPipeline copies numbered records, and counts them by window and for all time.
const numbersPipeline = `name: numbers
steps:
  - name: input
    read: {url: numbers.jsonl, follow: true, fields: {n: int, key: string, at: time}, time: at}
  - name: double
    map: {twice: n * 2}
    cost: 20us
    parallelism: {min: 1, max: 8}
  - {name: copy, write: {url: records/}}
  - name: windows
    from: double
    aggregate: {by: [key], window: {tumble: 1s}, compute: {records: count(), total: sum(twice)}}
    partitioning: tsa
    cost: 20us
    parallelism: {min: 1, max: 8}
  - {name: write-windows, write: {url: windows/}}
  - name: counts
    from: double
    aggregate: {by: [key], emit: 200ms, compute: {records: count(), total: sum(twice)}}
    parallelism: {min: 1, max: 8}
  - {name: write-counts, write: {url: counts/}}
`

// keyOf makes half of all records one hot key.
func keyOf(n int) string {
	if n%2 == 0 {
		return "hot"
	}
	return fmt.Sprint("k", n%499)
}

func numbered(from, to int) string {
	var lines strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&lines, `{"n":%d,"key":%q,"at":%d}`+"\n", n, keyOf(n), firstMilli+n)
	}
	return lines.String()
}

// flow feeds the numbers pipeline and audits what comes out.
type flow struct {
	*cluster
	// stopFeeding returns the number of records fed.
	stopFeeding func() int
	// parts holds every part file as it was first seen, and rows what they hold, by directory.
	parts map[string]string
	rows  map[string][]row
}

// row is one of any of the three outputs.
type row struct {
	N, Twice int
	Key      string
	Start    time.Time `json:"window_start"`
	tally
}

type tally struct{ Records, Total int }

func (t tally) with(n int) tally { return tally{t.Records + 1, t.Total + 2*n} }

func (c *cluster) audit(stopFeeding func() int) *flow {
	return &flow{cluster: c, stopFeeding: stopFeeding, parts: map[string]string{}, rows: map[string][]row{}}
}

// flow applies the pipeline, and returns once records come out.
func (c *cluster) flow() *flow {
	c.t.Helper()
	return c.flowOf(numbersPipeline, c.feed())
}

func (c *cluster) flowOf(pipeline string, stopFeeding func() int) *flow {
	c.t.Helper()
	f := c.audit(stopFeeding)
	c.t.Cleanup(func() { f.stopFeeding() })
	c.write(numbersFile, pipeline)
	c.run("apply", numbersFile)
	f.advance()
	return f
}

func (c *cluster) feed() (stop func() int) {
	c.t.Helper()
	return c.feedBy(func() int { return perFeed })
}

// feedBy appends so many records in each interval. It ends with the first record of a window, which closes all before.
func (c *cluster) feedBy(records func() int) (stop func() int) {
	c.t.Helper()
	input, err := os.Create(c.path("numbers.jsonl"))
	c.check(err)
	fed := 0
	feedTo := func(end int) {
		if _, err := input.WriteString(numbered(fed, end)); err != nil {
			c.t.Error(err)
		}
		fed = end
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for tick := time.Tick(feedInterval); ctx.Err() == nil; <-tick {
			feedTo(fed + records())
		}
		feedTo((fed/perWindow+1)*perWindow + 1)
		if err := input.Close(); err != nil {
			c.t.Error(err)
		}
	})
	return func() int {
		cancel()
		feeding.Wait()
		return fed
	}
}

// collect returns the rows that have been published in a directory.
func (f *flow) collect(dir string) []row {
	f.t.Helper()
	for _, path := range f.glob(dir + "/part-*") {
		if _, seen := f.parts[path]; seen {
			continue
		}
		f.parts[path] = f.read(path)
		for line := range strings.Lines(f.parts[path]) {
			var next row
			f.check(json.Unmarshal([]byte(line), &next))
			f.rows[dir] = append(f.rows[dir], next)
		}
	}
	return f.rows[dir]
}

// advance waits until a record that is fed from now on has been published.
func (f *flow) advance() {
	f.t.Helper()
	f.awaitRecords(strings.Count(f.read("numbers.jsonl"), "\n") + 1)
}

func (f *flow) awaitRecords(count int) {
	f.t.Helper()
	f.await(func(context.Context) error {
		if published := len(f.collect("records")); published < count {
			return fmt.Errorf("%d of %d records are published", published, count)
		}
		return nil
	})
}

// finish ends the input, and demands that every output holds each record exactly once.
func (f *flow) finish() {
	f.t.Helper()
	fed := f.stopFeeding()
	f.auditRecords(fed)
	f.await(func(context.Context) error { return f.auditCounts("counts", fed) })
	f.await(func(context.Context) error { return f.auditWindows(fed - 1) })
	for path, first := range f.parts {
		if f.read(path) != first {
			f.t.Errorf("%s changed after it was published", path)
		}
	}
	f.await(func(ctx context.Context) error {
		status, err := f.Status(ctx, numbers)
		if err == nil && (status.Records.Read != int64(fed) || status.Records.Rejected != 0) {
			return fmt.Errorf("%d records were fed, but the status has %+v", fed, status.Records)
		}
		return err
	})
}

func (f *flow) auditRecords(fed int) {
	f.t.Helper()
	f.awaitRecords(fed)
	for n, got := range f.collect("records") {
		if n >= fed || got.N != n || got.Twice != 2*n {
			f.t.Fatalf("row %d of %d is %+v", n, fed, got)
		}
	}
}

func (f *flow) auditCounts(dir string, fed int) error {
	f.t.Helper()
	want, got := map[string]tally{}, map[string]tally{}
	for n := range fed {
		want[keyOf(n)] = want[keyOf(n)].with(n)
	}
	for _, update := range f.collect(dir) {
		if update.Records <= got[update.Key].Records {
			f.t.Fatalf("the count of %s went from %+v to %+v", update.Key, got[update.Key], update.tally)
		}
		got[update.Key] = update.tally
	}
	return difference(dir, want, got)
}

func (f *flow) auditWindows(closed int) error {
	f.t.Helper()
	want, got := map[string]tally{}, map[string]tally{}
	for n := range closed {
		window := fmt.Sprint(keyOf(n), "@", n/perWindow)
		want[window] = want[window].with(n)
	}
	for _, result := range f.collect("windows") {
		window := fmt.Sprint(result.Key, "@", (result.Start.UnixMilli()-firstMilli)/perWindow)
		if _, repeated := got[window]; repeated {
			f.t.Fatalf("the window %s was written twice", window)
		}
		got[window] = result.tally
	}
	return difference("windows", want, got)
}

func difference(output string, want, got map[string]tally) error {
	keys := maps.Clone(want)
	maps.Copy(keys, got)
	for key := range keys {
		if got[key] != want[key] {
			return fmt.Errorf("%s: %s is %+v, want %+v", output, key, got[key], want[key])
		}
	}
	return nil
}
