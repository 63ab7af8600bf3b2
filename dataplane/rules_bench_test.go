package dataplane_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
)

func benchmarkedRules() [][2]string {
	return [][2]string{
		{"alert", "alert: {by: k, when: v > 900, for: 1m}"},
		{"states", "states: {by: k, start: a, transitions: [{to: b, when: v > 900}, {to: a, when: v < 100}, " +
			"{from: b, to: c, after: 1h}]}"},
		{"sequence", "sequence: {by: k, steps: [{name: a, when: v > 900}, when: v < 100], within: 1h, compute: {v: a.v}}"},
		{"referring", "sequence: {by: k, steps: [{name: a, when: v > 900}, when: v < a.v - 800], within: 1h}"},
		{"silence", "silence: {by: k, for: 1h}"},
		{"totals", "aggregate: {by: k, compute: {n: count()}, ttl: 1h}"},
	}
}

// BenchmarkRules reports processor time, reading and writing included. A thousand records have each second.
func BenchmarkRules(b *testing.B) {
	const records = 1_000_000
	for _, keys := range []int{10, 100_000} {
		var input []byte
		random := rand.New(rand.NewPCG(1, 1))
		for i := range records {
			input = fmt.Appendf(input, `{"k":"key%d","t":%d,"v":%d}`+"\n", random.IntN(keys), 1_600_000_000_000+i, random.IntN(1000))
		}
		for _, rule := range benchmarkedRules() {
			b.Run(fmt.Sprintf("%s/keys=%d", rule[0], keys), func(b *testing.B) {
				spec, began := ruleSpec(b, rule[1]), processorTime(b)
				for b.Loop() {
					options := dataplane.Options{Stdin: bytes.NewReader(input), Stdout: io.Discard}
					finish(b, start(b, spec, evenPlan(spec, 1, 2, pipeline.Hash), options))
				}
				b.ReportMetric(float64(processorTime(b)-began)/float64(b.N*records), "cpu-ns/record")
			})
		}
	}
}

func ruleSpec(b *testing.B, rule string) *pipeline.Spec {
	b.Helper()
	return parse(b, b.TempDir(), fmt.Sprintf(`
steps:
  - read: {url: "-", fields: {k: string, t: time, v: int}, time: t, replay: {rate: 1e9}}
  - %s
  - write: {url: "-"}`, rule))
}

// BenchmarkRuleState reports the heap that each key takes while all have state, after a few records each.
func BenchmarkRuleState(b *testing.B) {
	const keys, laps = 500_000, 3
	var input []byte
	for i := range laps * keys {
		input = fmt.Appendf(input, `{"k":"key%d","t":%d,"v":950}`+"\n", i%keys, 1_600_000_000_000+i/100)
	}
	for _, rule := range benchmarkedRules() {
		b.Run(rule[0], func(b *testing.B) {
			for b.Loop() {
				spec, before := ruleSpec(b, rule[1]), liveHeap()
				open, hold := io.Pipe()
				options := dataplane.Options{Stdin: io.MultiReader(bytes.NewReader(input), open), Stdout: io.Discard}
				job := start(b, spec, evenPlan(spec, 1, 1, pipeline.Hash), options)
				for job.Records().Read < laps*keys {
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(time.Second)
				b.ReportMetric(float64(liveHeap()-before)/keys, "bytes/key")
				_ = hold.Close()
				finish(b, job)
			}
		})
	}
}

func liveHeap() int64 {
	var memory runtime.MemStats
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}
