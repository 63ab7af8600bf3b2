package dataplane_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
)

// startKafka has the topics in and out.
func startKafka(t *testing.T, partitions int32, options ...kfake.Opt) *brokertest.Kafka {
	t.Helper()
	t.Parallel()
	return brokertest.StartKafka(t, append(options, kfake.SeedTopics(partitions, "in", "out"))...)
}

// on puts a broker's URL in place of each KAFKA.
func on(broker *brokertest.Kafka, source string) string {
	return strings.ReplaceAll(source, "KAFKA", "kafka://"+broker.Address)
}

// startOn runs a pipeline with no checkpoints and three tasks a stage.
func startOn(t *testing.T, broker *brokertest.Kafka, source string) (job *dataplane.Job, out *output, dir string) {
	t.Helper()
	out, dir = &output{}, t.TempDir()
	spec := parse(t, dir, on(broker, source))
	return start(t, spec, evenPlan(spec, 1, 3, pipeline.Hash), dataplane.Options{Stdout: out}), out, dir
}

func objects(from, to int) (values []string) {
	for n := from; n < to; n++ {
		values = append(values, fmt.Sprintf(`{"n":%d}`, n))
	}
	return values
}

func TestTheEnvelopeOfAMessageGivesFields(t *testing.T) {
	broker := startKafka(t, 2)
	at := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	broker.Produce(
		&kgo.Record{
			Topic: "in", Partition: 1, Key: []byte("k"), Timestamp: at,
			Value:   []byte("{\r\n  \"a\": \"x\\ny\",\r\n  \"b\": [1,\n2]\r\n}\n"),
			Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte(`say "hi"`)}, {Key: "none"}},
		},
		&kgo.Record{Topic: "in", Partition: 1, Key: []byte{}, Timestamp: at},
		&kgo.Record{Topic: "in", Partition: 1, Value: []byte(`{}`), Timestamp: at},
	)
	job, out, _ := startOn(t, broker, `steps:
  - read:
      url: KAFKA/in?until=end
      fields: {a: string, b: json}
      metadata: {k: key, t: topic, p: partition, o: offset, at: timestamp, h: headers, trace: header.trace, gone: tombstone}
  - write: {url: "-"}`)
	finish(t, job)
	const place = `"t":"in","p":1,"o":%d,"at":"2026-05-01T12:00:00Z"`
	expectLines(t, out.lines(),
		fmt.Sprintf(`{"a":"x\ny","b":[1,`+"\t"+`2],"k":"k",`+place+
			`,"h":{"trace":"say \"hi\"","none":null},"trace":"say \"hi\"","gone":false}`, 0),
		fmt.Sprintf(`{"a":null,"b":null,"k":"",`+place+`,"h":{},"trace":null,"gone":true}`, 1),
		fmt.Sprintf(`{"a":null,"b":null,"k":null,`+place+`,"h":{},"trace":null,"gone":false}`, 2))
}

func TestFieldsGiveTheEnvelopeOfAMessage(t *testing.T) {
	broker := startKafka(t, 1)
	at := time.UnixMilli(1_700_000_000_123)
	sent := []*kgo.Record{
		{Topic: "in", Key: []byte("a"), Value: []byte("two\nlines\r\n"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		{Topic: "in", Key: []byte("a")},
		{Topic: "in", Value: []byte{}},
	}
	for _, r := range sent {
		r.Timestamp = at
	}
	broker.Produce(sent...)
	job, _, _ := startOn(t, broker, `steps:
  - read: {url: "KAFKA/in?until=end", metadata: {k: key, at: timestamp, h: header.h, gone: tombstone}}
  - write: {url: KAFKA/out, format: lines, value: line, key: k, timestamp: at, headers: {h: h}, tombstone: gone}`)
	finish(t, job)
	spell := func(records []*kgo.Record) (lines []string) {
		for _, r := range records {
			lines = append(lines, fmt.Sprintf("%#v %#v %q %d", r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli()))
		}
		return lines
	}
	expectLines(t, spell(broker.Committed("out")), spell(sent)...)
}

func TestOnlyThePoisonMessagesAreRejected(t *testing.T) {
	inBulk(t)
	broker := startKafka(t, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "67108864"}))
	broker.BatchBytes = 64 << 20
	values := []string{
		`{"n":1}`, `{"n":`, "{\"s\":\"\xff\"}", "tombstone", " \n", strings.Repeat("x", 17<<20), "{\"s\":\"a\nb\"}", `{"n":4}`,
		`{"n":0}`, `{"n":2,"s":"` + strings.Repeat("y", 2000) + `"}`, `{"n":3}`,
	}
	records := brokertest.Records("in", 0, values...)
	records[3].Value, values[3], records[7].Key = nil, "", []byte{0xff}
	broker.Produce(records...)
	job, _, dir := startOn(t, broker, `steps:
  - read: {url: "KAFKA/in?until=end", fields: {n: int, s: string}, metadata: {k: key}}
  - {map: {rest: "7 % n"}, parallelism: 3}
  - write: {url: "KAFKA/out?max_bytes=1024", value: [n, s]}`)
	finish(t, job)
	expectLines(t, broker.Values("out"), `{"n":1,"s":null}`, `{"n":3,"s":null}`)
	reasons := map[int64]string{
		1: "inside its JSON object", 2: "UTF-8", 3: "tombstone", 4: "empty", 5: "limit is 16 MiB", 6: "not valid JSON",
		7: `"k" is not UTF-8`, 8: "zero", 9: "max_bytes",
	}
	for _, reject := range readRejects(t, dir) {
		offset, verbatim := *reject.Message.Offset, reject.Record
		if reject.Bytes != nil {
			verbatim = string(reject.Bytes)
		}
		if !strings.Contains(reject.Reason, reasons[offset]) || verbatim != values[offset] ||
			reject.Place() != fmt.Sprint("in[0]@", offset) {
			t.Errorf("%s: %s: %.40q", reject.Place(), reject.Reason, verbatim)
		}
		delete(reasons, offset)
	}
	if counts := job.Records(); len(reasons) > 0 || counts != (pipeline.RecordCounts{Read: 11, Written: 2, Rejected: 9}) {
		t.Error(reasons, counts)
	}
}

func TestRejectsMayGoToATopic(t *testing.T) {
	broker := startKafka(t, 1)
	broker.Produce(brokertest.Records("in", 0, "bad", strings.Repeat("x", 2000))...)
	file := on(broker, `
rejects: KAFKA/out?max_bytes=1024
steps: [read: {url: "KAFKA/in?until=end", fields: {n: int}}, write: {url: "-"}]`)
	definitions, err := pipeline.Define("test.yaml", []byte(file), nil, t.TempDir())
	brokertest.Check(t, err)
	spec, err := definitions[0].Parse()
	brokertest.Check(t, err)
	finish(t, start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{Stdout: &output{}}))
	got := broker.Values("out")
	if len(got) != 2 || !strings.Contains(got[0], `"record":"bad"`) || !strings.Contains(got[1], "left out") {
		t.Fatal(got)
	}
}

func TestAFieldCannotEscapeItsPlaceInATopic(t *testing.T) {
	broker := startKafka(t, 1, kfake.AllowAutoTopicCreation())
	broker.Produce(brokertest.Records("in", 0, "rome", "oslo", "a/b", "__consumer_offsets", "", strings.Repeat("x", 249), "rome")...)
	job, _, dir := startOn(t, broker, `steps:
  - read: {url: "KAFKA/in?until=end"}
  - write: {url: "KAFKA/{line}.alerts", format: lines}`)
	finish(t, job)
	expectLines(t, slices.Concat(broker.Values("rome.alerts"), broker.Values("oslo.alerts")), "rome", "rome", "oslo")
	if rejects := readRejects(t, dir); len(rejects) != 4 {
		t.Fatal(rejects)
	}
}

func TestOnePartitionFeedsEveryTaskAndKeepsItsOrder(t *testing.T) {
	broker := startKafka(t, 1)
	broker.Produce(brokertest.Records("in", 0, objects(0, 20_000)...)...)
	job, _, _ := startOn(t, broker, `steps: [read: {url: KAFKA/in, fields: {n: int}}, write: {url: KAFKA/out}]`)
	// Nothing ends this run, and it has no checkpoints.
	eventually(t, "all has been published", func() bool { return broker.PartitionInfo("out", 0).HighWatermark == 20_000 })
	expectLines(t, broker.Values("out"), objects(0, 20_000)...)
	observation, err := job.Observe(t.Context())
	for _, task := range observation.Stages[0].Tasks {
		if err != nil || task.Records == 0 {
			t.Fatal(observation.Stages[0], err)
		}
	}
}

func TestARunWithNoCheckpointsGoesOnFromItsGroup(t *testing.T) {
	broker := startKafka(t, 1)
	for round := range 2 {
		broker.Produce(brokertest.Records("in", 0, objects(round*5, round*5+5)...)...)
		job, out, _ := startOn(t, broker, `steps: [read: {url: "KAFKA/in?group=g", fields: {n: int}}, write: {url: "-"}]`)
		eventually(t, "the group has the offsets", func() bool { return broker.GroupTotal("g") == int64(round*5+5) })
		job.Stop()
		finish(t, job)
		expectLines(t, out.lines(), objects(round*5, round*5+5)...)
	}
}

func TestTheGroupWaitsForWindowsThatNoCheckpointHolds(t *testing.T) {
	broker := startKafka(t, 1)
	broker.Produce(brokertest.Records("in", 0, "a", "b")...)
	job, out, _ := startOn(t, broker, `steps:
  - read: {url: "KAFKA/in?group=g"}
  - aggregate: {window: {tumble: 3650d}, compute: {n: count()}}
  - select: n
  - write: {url: "-"}`)
	eventually(t, "both have been read", func() bool { return job.Records().Read == 2 })
	if time.Sleep(3 * dataplane.CommitInterval / 2); broker.GroupTotal("g") != 0 {
		t.Fatal("a crash now would lose the window")
	}
	job.Stop()
	if finish(t, job); broker.GroupTotal("g") != 2 {
		t.Fatal(broker.GroupTotal("g"))
	}
	expectLines(t, out.lines(), `{"n":2}`)
}

func TestASilentPartitionHoldsWindowsOnlyForAWhile(t *testing.T) {
	broker := startKafka(t, 4)
	for partition := range int32(3) {
		broker.Produce(brokertest.Records("in", partition, `{"at":1700000000}`, `{"at":1700000001}`, `{"at":1700000100}`)...)
	}
	job, out, _ := startOn(t, broker, `steps:
  - read: {url: KAFKA/in, fields: {at: time}, time: at}
  - aggregate: {window: {tumble: 10s}, compute: {n: count()}}
  - select: n
  - write: {url: "-"}`)
	eventually(t, "the first window has closed", func() bool { return len(out.lines()) > 0 })
	if expectLines(t, out.lines(), `{"n":6}`); job.Records().Late != 0 {
		t.Fatal(job.Records())
	}
}

func TestKafkaToKafkaIsExactlyOnceThroughRescalesAndCrashes(t *testing.T) {
	const count = 3000
	broker := startKafka(t, 3)
	random, c := rand.New(rand.NewPCG(1, 5)), newCluster(t)
	definition, spec := define(t, c.dir, on(broker, `steps:
  - {read: {url: "KAFKA/in?group=g", fields: {n: int}}, cost: 200us}
  - write: {url: KAFKA/out, key: n}`))
	for partition := range 3 {
		broker.Produce(brokertest.Records("in", int32(partition), objects(partition*count/3, (partition+1)*count/3)...)...)
	}
	for faults := 0; ; faults++ {
		lead, before := pick(random, "a", "b", "c"), c.checkpoint().Records.Read
		nextPlan := func() pipeline.Plan {
			return c.place(randomPlan(random, spec, 0), lead, func() string { return pick(random, "a", "b", "c") })
		}
		job := c.mustStart(definition, nextPlan())
		if faults == 8 {
			eventually(t, "the group has all offsets", func() bool { return broker.GroupTotal("g") == count })
			c.stop(job)
			break
		}
		eventually(t, "it has got further", func() bool { return c.checkpoint().Records.Read >= min(before+1, count) })
		brokertest.Check(t, job.ApplyAcross(t.Context(), nextPlan(), c.addresses))
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		job.Abort(errors.New("crashed"))
		_ = job.Wait() // It has crashed.
	}
	expectLines(t, sorted(broker.Values("out")), sorted(objects(0, count))...)
}

func awaitTrouble(t *testing.T, job *dataplane.Job, step, cause string) {
	t.Helper()
	eventually(t, step+" has a trouble", func() bool {
		observation, _ := job.Observe(t.Context()) // One that fails has no trouble.
		return slices.ContainsFunc(observation.Troubles, func(trouble pipeline.Trouble) bool {
			return trouble.Step == step && strings.Contains(trouble.Cause, cause)
		})
	})
}

func TestAJobStopsWhileItsBrokerIsDownAndLosesNothing(t *testing.T) {
	broker := startKafka(t, 1, kfake.DataDir(t.TempDir()))
	c, source := newCluster(t), on(broker, `steps:
  - {name: file, read: {url: "${DIR}/input", follow: true}}
  - {name: topic, read: {url: KAFKA/in}}
  - {from: [file, topic], write: {url: KAFKA/out, format: lines}}`)
	appendLines(t, c.dir, "input", "first")
	job := c.run(source)
	eventually(t, "it is published", func() bool { return len(broker.Values("out")) == 1 })
	broker.Stop()
	appendLines(t, c.dir, "input", "second")
	awaitTrouble(t, job, "topic", "connection refused")
	awaitTrouble(t, job, "write", "connection refused")
	c.stop(job)

	broker.Restart()
	job = c.run(source)
	c.awaitCheckpointOf(2)
	c.stop(job)
	expectLines(t, broker.Values("out"), "first", "second")
}

func TestRowsThatWaitForAWriteThatAnEditReplacesAreRejectedOnce(t *testing.T) {
	broker, c := startKafka(t, 1), newCluster(t)
	writing := func(url string) string {
		return `steps: [read: {url: "${DIR}/input", follow: true}, write: {url: "` + url + `"}]`
	}
	appendLines(t, c.dir, "input", "first")
	job := c.run(on(broker, writing("KAFKA/out")))
	eventually(t, "it is published", func() bool { return len(broker.Values("out")) == 1 })
	c.stop(job)

	broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return nil, errors.New("down"), true
	})
	appendLines(t, c.dir, "input", "second")
	job = c.run(on(broker, writing("KAFKA/out")))
	c.awaitCheckpointOf(2)
	job.Abort(errors.New("crashed"))
	_ = job.Wait() // It has crashed.

	for range 2 {
		c.stop(c.run(writing("${DIR}/output")))
		bad, want := readLines(t, c.dir, "rejects"), pipeline.RecordCounts{Read: 2, Written: 1, Rejected: 1}
		if got := c.checkpoint().Records; got != want || len(bad) != 1 || !strings.Contains(bad[0], "second") {
			t.Fatalf("got %+v, and the rejects %q", got, bad)
		}
	}
}

func TestARunWithNoCheckpointsSaysThatRowsWereNotDelivered(t *testing.T) {
	broker := startKafka(t, 1)
	broker.Stop()
	job, _, _ := startOn(t, broker, `steps: [read: {url: "generate://text"}, write: {url: KAFKA/out}]`)
	awaitTrouble(t, job, "write", "connection refused")
	if job.Stop(); !strings.Contains(fmt.Sprint(job.Wait()), "stopped before all rows were delivered") {
		t.Fatal(job.Wait())
	}
}

func TestASinkThatIsStuckMakesNoRecordLate(t *testing.T) {
	const each = 20_000
	broker := startKafka(t, 3)
	for partition := range int32(3) {
		var values []string
		for second := range each {
			values = append(values, fmt.Sprintf(`{"at":%d}`, 1_700_000_000+second))
		}
		broker.Produce(brokertest.Records("in", partition, values...)...)
	}
	spec, out := parse(t, t.TempDir(), on(broker, `steps:
  - read: {url: KAFKA/in, fields: {at: time}, time: at}
  - aggregate: {window: {tumble: 1s}, compute: {n: count()}}
  - select: n
  - write: {url: "-"}`)), &output{}
	out.lock.Lock()
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{Stdout: out})
	// That is longer than it takes a silent partition to be idle.
	time.Sleep(6 * time.Second)
	out.lock.Unlock()
	eventually(t, "all windows but the last have closed", func() bool { return len(out.lines()) >= each-1 })
	if rows := slices.Compact(out.lines()); len(rows) != 1 || rows[0] != `{"n":3}` || job.Records().Late != 0 {
		t.Fatal(rows, job.Records())
	}
}
