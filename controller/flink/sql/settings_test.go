package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	followed = `steps: [read: {url: in, fields: {k: string}, follow: true}, `
	copying  = followed + `write: {url: out/}]`
	counting = followed + `aggregate: {by: [k]}, write: {url: out/}]`
	timed    = `steps: [read: {url: in, fields: {k: string, at: time}, time: at, follow: true}, ` +
		`aggregate: {by: [k], window: {tumble: 1m}}, aggregate: {by: [k]}, write: {url: out/}]`
	noneKey = `flink: {url: "http://flink", settings: {execution.checkpointing.interval-during-backlog: 0s}}, `
	ownKey  = `flink: {url: "http://flink", settings: {execution.checkpointing.interval: 5 min}}, `
)

func TestSettings(t *testing.T) {
	intervals := func(prompt, longest string) []string {
		return []string{fmt.Sprintf("'%s' = '%s'", intervalKey, prompt), fmt.Sprintf("'%s' = '%s'", relaxedKey, longest)}
	}
	for text, wants := range map[string][]string{
		`goals: {recovery: 2m}, ` + copying:                                             intervals("1000ms", "30000ms"),
		`goals: {recovery: 2s}, ` + copying:                                             intervals("1000ms", "1000ms"),
		`goals: {recovery: 2m}, advise: true, ` + copying:                               intervals("1000ms", "1000ms"),
		`goals: {recovery: 2m}, ` + followed + `write: {url: "kafka://h/t"}]`:           intervals("1000ms", "1000ms"),
		`settings: {checkpoint: 5s}, ` + copying:                                        intervals("5000ms", "5000ms"),
		`goals: {recovery: 2m}, ` + timed:                                               intervals("1000ms", "1000ms"),
		noneKey + copying:                                                               intervals("1000ms", "30000ms"),
		ownKey + copying:                                                                intervals("5 min", "5 min"),
		`settings: {batch: 64}, ` + counting:                                            {"mini-batch.size' = '64'"},
		`settings: {memory: 64MiB}, ` + counting:                                        {"'rocksdb'", "fixed-per-slot' = '67108864b'"},
		`settings: {batch: 64}, ` + copying:                                             {`remove "batch"`},
		`settings: {slots: 2}, ` + copying:                                              {`remove "slots"`},
		`settings: {checkpoint: 5s}, ` + ownKey + copying:                               {"keep one of them"},
		`settings: {checkpoint: 5s}, steps: [read: {url: in}, write: {url: out.jsonl}]`: {"makes a batch job"},
	} {
		script, err := Compile(parse(t, "{"+text+"}"), Options{})
		got := fmt.Sprint(err)
		if err == nil {
			got = script.Text("")
		}
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s:\n%s", text, want, got)
			}
		}
	}
}

func TestAHarmlessCopyNamesNoSourceAndNoSink(t *testing.T) {
	spec := parse(t, `
flink: {url: "http://flink", settings: {pipeline.name: real, execution.checkpointing.create-subdir: "false"}}
rejects: real-rejects/
steps:
  - {name: in, read: {url: "kafka://real-broker/real-in", group: real-group, fields: {k: string}}}
  - write: {url: "kafka://real-broker/real-out"}
  - {from: in, write: {url: real-files/}}`)
	harmless, err := spec.TrialCopy(&pipeline.Recording{Tracks: []pipeline.Track{{Records: 1}}}, pipeline.Trial{Rate: 1})
	if err != nil {
		t.Fatal(err)
	}
	script, err := Compile(harmless, Options{Trial: Trial{Name: "copy"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, harmful := range []string{"real", "'kafka'", "create-subdir' = 'false'", "RETAIN"} {
		if text := script.Text(""); strings.Contains(text, harmful) {
			t.Errorf("it has %s:\n%s", harmful, text)
		}
	}
}
