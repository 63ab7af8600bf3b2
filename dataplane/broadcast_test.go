package dataplane_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/transport"
)

type castIn struct{ N int64 }

type castOut struct{ N, Part, Digest int64 }

// digester's parts each keep a digest of all records in their order, so any that is lost, doubled or moved shows.
type digester struct{ PanicsAt int64 }

func digestOf(digest, n int64, part int) int64 { return (digest*31 + n + int64(part)) % 1_000_003 }

func (d digester) Process(part *operator.Part[int64, castOut], in castIn) error {
	part.State = digestOf(part.State, in.N, part.Number())
	if d.PanicsAt > 0 && in.N == d.PanicsAt && part.Number() == part.Parts()-1 {
		panic("out of luck")
	}
	if in.N%97 == int64(part.Number()) {
		return errors.New("it is unlucky")
	}
	if (in.N+int64(part.Number()))%3 == 0 {
		part.Answer(castOut{in.N, int64(part.Number()), part.State})
	}
	return nil
}

// leveller gives all parts the sum of their answers to every fifth record, and they answer that once more.
type leveller struct{ digester }

func (leveller) Gather(g *operator.Gathering[int64, castOut], in castIn, answers []castOut) error {
	sum := castOut{N: in.N, Part: int64(len(answers))}
	for _, answer := range answers {
		sum.Digest += answer.Digest
	}
	if g.Emit(sum); in.N%5 == 0 && (len(answers) == 0 || answers[0].N >= 0) {
		g.Feed(sum.Digest)
	}
	return nil
}

func (leveller) OnFeedback(part *operator.Part[int64, castOut], sum int64) {
	part.State += sum
	part.Answer(castOut{-1, 0, part.State})
}

// castTwin does what the two operators do, with one loop.
func castTwin(records, parts int, levels bool) (rows []string, rejected int) {
	digests := make([]int64, parts)
	write := func(n, part, digest int64) {
		rows = append(rows, fmt.Sprintf(`{"n":%d,"part":%d,"digest":%d}`, n, part, digest))
	}
	for n := range int64(records) {
		var count, sum, again int64
		for part := range digests {
			if digests[part] = digestOf(digests[part], n, part); (n+int64(part))%3 == 0 && n%97 >= int64(parts) {
				if count, sum = count+1, sum+digests[part]; !levels {
					write(n, int64(part), digests[part])
				}
			}
		}
		if n%97 < int64(parts) {
			rejected++
		} else if levels {
			if write(n, count, sum); n%5 == 0 {
				for part := range digests {
					digests[part] += sum
					again += digests[part]
				}
				write(n, int64(parts), again)
			}
		}
	}
	return rows, rejected
}

// measurer answers with the length of a text.
type measurer struct{}

func (measurer) Process(part *operator.Part[struct{}, castIn], in struct{ Text string }) error {
	part.Answer(castIn{int64(len(in.Text))})
	return nil
}

// castRecords are a second apart, from the start of a minute.
func castRecords(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf(`{"n":%d,"t":%d,"text":"x"}`, n, 1_600_000_020+n))
	}
	return lines
}

func castCluster(t *testing.T, records int, steps string) (*cluster, pipeline.Definition, *pipeline.Spec) {
	t.Helper()
	return castClusterOn(t, castRecords(0, records), "", steps)
}

// castClusterOn is given more keys for the read.
func castClusterOn(t *testing.T, input []string, more, steps string) (*cluster, pipeline.Definition, *pipeline.Spec) {
	t.Helper()
	c := newCluster(t)
	provider, err := linker.New(code.Library{
		operator.Broadcast("digest", digester{}), operator.Gathered("level", leveller{}), operator.Broadcast("measure", measurer{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, host := range c.hosts {
		host.Code = provider
	}
	appendLines(t, c.dir, "input", input...)
	source := "rejects: rejects\nsteps:\n  - {read: {url: input, format: json, fields: {n: int, t: time, text: string}" +
		more + "}, cost: 200us}\n" + steps + "\n  - write: {url: out}"
	definitions, err := pipeline.Define("test.yaml", []byte(source), nil, c.dir, provider)
	if err != nil {
		t.Fatal(err)
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		t.Fatal(err)
	}
	return c, definitions[0], spec
}

func TestBroadcastGivesAllPartsEachRecordOnceInOrderUnderRescalesAndCrashes(t *testing.T) {
	const records = 1500
	for seed := range max(*seeds/5, 5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 9))
			route, parts := []string{"auto", "flat", "tree", "pipeline", "bidirectional"}[seed%5], 6+random.IntN(9)
			name, gather := pick(random, "digest", "level"), pick(random, "", "\n  - gather:", "\n  - gather: {sync: true}")
			c, definition, spec := castCluster(t, records,
				fmt.Sprintf("  - process: {operator: %s, broadcast: %s, parts: %d}%s", name, route, parts, gather))
			c.finishDespiteFaults(definition, spec, random)
			rows, rejected := castTwin(records, parts, name == "level")
			expectLines(t, readLines(t, c.dir, "out"), rows...)
			rejects := readRejects(t, c.dir)
			if len(rejects) != rejected || !strings.Contains(rejects[0].Reason, "unlucky") || rejects[0].Line == 0 {
				t.Fatalf("got %d rejects and want %d; the first is %+v", len(rejects), rejected, rejects[0])
			}
		})
	}
}

func TestPanicInAPartFailsTheJobAndNamesTheRecord(t *testing.T) {
	c, definition, spec := castCluster(t, 100, "  - process: {operator: digest, broadcast: auto, settings: {panics_at: 42}}")
	err := c.mustStart(definition, c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" })).Wait()
	if _, passing := errors.AsType[*transport.Interruption](err); passing || err == nil ||
		!strings.Contains(err.Error(), "out of luck") || !strings.Contains(err.Error(), "{n: 42}") {
		t.Fatalf("got %v", err)
	}
}

func TestCountWindowsAfterABroadcastGoByTheOrderOfItsRecords(t *testing.T) {
	c, definition, spec := castCluster(t, 300, `  - process: {operator: digest, broadcast: auto, parts: 3}
  - aggregate: {window: {count: 100}, compute: {first: min(n), last: max(n)}}`)
	finish(t, c.mustStart(definition, c.place(evenPlan(spec, 0, 3, pipeline.Hash), "a", func() string { return "b" })))
	got := readLines(t, c.dir, "out")
	slices.Sort(got)
	expectLines(t, got, `{"first":106,"last":208}`, `{"first":209,"last":299}`, `{"first":3,"last":105}`)
}

func TestWindowsAfterABroadcastGoByTheTimeOfItsRecords(t *testing.T) {
	t.Parallel()
	c, definition, spec := castClusterOn(t, castRecords(0, 190), ", time: t, follow: true", `
  - process: {operator: measure, broadcast: auto, parts: 3}
  - gather:
  - aggregate: {window: {tumble: 1m}, compute: {rows: count()}}
  - select: [rows]`)
	if !strings.Contains(spec.Alone, "code of your own") {
		t.Errorf("why it is in no group: %q", spec.Alone)
	}
	job := c.mustStart(definition, c.place(evenPlan(spec, 0, 3, pipeline.Hash), "a", func() string { return "b" }))
	eventually(t, "three windows are written", func() bool { return c.checkpoint().Records.Written >= 3 })
	job.Stop()
	finish(t, job)
	expectLines(t, readLines(t, c.dir, "out"), slices.Repeat([]string{`{"rows":180}`}, 3)...)
}

func TestABroadcastIsMeasuredAndSampledLikeAnyStage(t *testing.T) {
	t.Parallel()
	const records, parts, cost = 40, 4, time.Millisecond
	c, definition, spec := castClusterOn(t, castRecords(0, 1), ", follow: true", `
  - {process: {operator: measure, broadcast: auto, parts: 4}, cost: 1ms}
  - gather: {sync: true}`)
	job := c.mustStart(definition, c.place(evenPlan(spec, 0, parts, pipeline.Hash), "a", func() string { return "b" }))
	c.awaitCheckpointOf(1)
	first, err := job.Observe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	appendLines(t, c.dir, "input", castRecords(1, 1+records)...)
	c.awaitCheckpointOf(1 + records)
	observed, err := job.Observe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, task := range observed.Stages[1].Tasks {
		// The first record may have overslept, which the others then make up for.
		if busy := first.Stages[1].Tasks[i].Busy + task.Busy; task.Records != records/parts || busy < records*cost/2 {
			t.Errorf("a task was busy for %v with %d records", busy, task.Records)
		}
	}

	// A tap takes only what passes while it is open, and it closes soon after a look.
	tail := &viewer{job: job, step: "process"}
	eventually(t, "there is a sample", func() bool {
		appendLines(t, c.dir, "input", castRecords(0, 1)...)
		tail.look(t)
		return len(tail.records) > 0
	})
}

// throttled returns an address that passes each connection on to another, at a megabyte a second or less.
func throttled(t *testing.T, address string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() {
				defer near.Close() //nolint:errcheck // The other end sees all that matters.
				_, _ = io.Copy(near, far)
			}()
			go func() {
				defer far.Close() //nolint:errcheck // The other end sees all that matters.
				for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
					_, err = io.CopyN(far, near, 50_000)
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func TestALargeRecordOnASlowLinkIsNoLostWorker(t *testing.T) {
	inBulk(t)
	t.Parallel()
	const size = 6_000_000
	c, definition, spec := castClusterOn(t, []string{`{"text":"` + strings.Repeat("x", size) + `"}`}, "",
		"  - process: {operator: measure, broadcast: auto, parts: 2}")
	c.addresses["b"] = throttled(t, c.addresses["b"])
	plan := c.place(evenPlan(spec, 0, 1, pipeline.Hash), "a", func() string { return "a" })
	plan.Stages[1].Workers[0] = "b"
	finish(t, c.mustStart(definition, plan))
	expectLines(t, readLines(t, c.dir, "out"), slices.Repeat([]string{fmt.Sprintf(`{"n":%d}`, size)}, 2)...)
}
