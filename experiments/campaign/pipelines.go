package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Each job has a filter that passes everything, and an edit changes its number.
const (
	readFields = `fields: {n: int, key: string, value: int, at: time}`
	sums       = `by: [key], compute: {n: max(n), count: count(), total: sum(value)}`
	readGroup  = `read: {url: group.jsonl, follow: true, time: at, ` + readFields + `}`

	filesText = `name: files
steps:
  - read: {url: files.jsonl, follow: true, time: at, ` + readFields + `}
  - {name: kept, filter: n > -EDITION}
  - write: {url: out/copies/}
  - {name: windows, from: kept, aggregate: {window: {tumble: 2s}, ` + sums + `}}
  - write: {url: out/windows/}
  - {name: totals, from: kept, aggregate: {emit: 200ms, ` + sums + `}}
  - write: {url: out/totals.jsonl}
  - {name: alerts, from: kept, alert: {by: [key], when: value > 70, until: value < 30, ends: true}}
  - write: {url: out/alerts/}
`
	kafkaText = `name: kafka
steps:
  - read: {url: "kafka://KAFKA/in", ` + readFields + `}
  - {name: kept, filter: n > -EDITION}
  - write: {url: "kafka://KAFKA/copies", key: key}
  - {name: batches, from: kept, aggregate: {window: {count: 5}, ` + sums + `}}
  - write: {url: "kafka://KAFKA/batches", key: key}
`
	mqttText = `name: mqtt
steps:
  - read: {url: "mqtt://MQTT/in", ` + readFields + `}
  - filter: n > -EDITION
  - write: {url: "mqtt://MQTT/copies"}
`
	groupText = `name: member-1
steps:
  - ` + readGroup + `
  - filter: value >= 20 && n > -EDITION
  - aggregate: {window: {tumble: 2s}, ` + sums + `}
  - write: {url: out/member-1.jsonl}
---
name: member-2
steps:
  - ` + readGroup + `
  - filter: value >= 50 && n > -1
  - aggregate: {window: {tumble: 2s}, ` + sums + `}
  - write: {url: out/member-2/}
---
name: member-3
steps:
  - ` + readGroup + `
  - filter: n > -EDITION
  - write: {url: "kafka://KAFKA/member-3", key: key}
`
)

// medium is where a job reads or writes.
type medium string

const (
	onDisk  medium = "file"
	onKafka medium = "Kafka"
	onMQTT  medium = "MQTT"
)

// job is a pipeline, or the pipelines of a group, with an input of its own.
type job struct {
	name string
	// alias is the name by which the cluster knows it.
	alias   string
	text    string
	input   medium
	outputs []output
	// edition counts the texts that it has had.
	edition int
}

// output is a file, a directory or a topic.
type output struct {
	medium medium
	place  string
	*account
}

func newOutput(medium medium, place string, promise promise, twin twin) output {
	return output{medium, place, newAccount(fmt.Sprint(medium, " ", place), promise, twin)}
}

func newJobs() []*job {
	return []*job{
		{name: "files", alias: "files", text: filesText, input: onDisk, outputs: []output{
			newOutput(onDisk, "out/copies/", inOrder, copies),
			newOutput(onDisk, "out/windows/", exactlyOnce, windows(0)),
			newOutput(onDisk, "out/totals.jsonl", runningTotals, totals()),
			newOutput(onDisk, "out/alerts/", exactlyOnce, alerts()),
		}},
		{name: "kafka", alias: "kafka", text: kafkaText, input: onKafka, outputs: []output{
			newOutput(onKafka, "copies", inOrder, copies),
			newOutput(onKafka, "batches", exactlyOnce, batches()),
		}},
		{name: "mqtt", alias: "mqtt", text: mqttText, input: onMQTT, outputs: []output{
			newOutput(onMQTT, "copies", atLeastOnce, copies),
		}},
		{name: "group", alias: "@group-jsonl", text: groupText, input: onDisk, outputs: []output{
			newOutput(onDisk, "out/member-1.jsonl", exactlyOnce, windows(20)),
			newOutput(onDisk, "out/member-2/", exactlyOnce, windows(50)),
			newOutput(onKafka, "member-3", inOrder, copies),
		}},
	}
}

// revise writes a job's next text, and returns the command that applies it.
func (s *site) revise(j *job) (command []string, err error) {
	j.edition++
	text := strings.NewReplacer("EDITION", fmt.Sprint(j.edition), "KAFKA", s.kafka.address, "MQTT", s.mqtt.broker.Address)
	file := j.name + ".yaml"
	return []string{"apply", file}, os.WriteFile(filepath.Join(s.Dir, file), []byte(text.Replace(j.text)), 0o600)
}

// outputsOn returns those of all jobs.
func (s *site) outputsOn(medium medium) (outputs []output) {
	for _, o := range s.outputs() {
		if o.medium == medium {
			outputs = append(outputs, o)
		}
	}
	return outputs
}

func (s *site) outputs() (all []output) {
	for _, j := range s.jobs {
		all = append(all, j.outputs...)
	}
	return all
}
