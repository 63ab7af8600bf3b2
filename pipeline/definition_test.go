package pipeline_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func define(text string) ([]pipeline.Definition, error) {
	environment := func(name string) (string, bool) {
		value, set := map[string]string{"IN": "in", "OTHER": "other"}[name]
		return value, set
	}
	return pipeline.Define("jobs.yaml", []byte(text), environment, "/home/[me]")
}

func defined(t *testing.T, text string) *pipeline.Spec {
	t.Helper()
	definitions, err := define(text)
	if err != nil {
		t.Fatal(err)
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestADefinitionHoldsNothingOfItsNeighbours(t *testing.T) {
	const (
		own   = "name: b\nsteps:\n- read: {url: ${IN}}\n- write: {url: \"${UNSET:-out}\"}\n"
		other = "name: a\nsteps: [{read: {url: ${OTHER}}}, {write: {url: -}}]\n"
	)
	want := pipeline.Definition{
		Name: "b", File: "jobs.yaml", Text: own, Variables: map[string]string{"IN": "in"}, Directory: "/home/[me]",
	}
	for text, place := range map[string]int{
		own: 0, "%YAML 1.2\n---\n" + own + "...\n": 0, own + "\n# next\n---\n" + other: 0,
		other + "\n\n--- # b\n" + own:                                       1,
		own + "--- {name: c, steps: [{read: {url: x}}, {write: {url: -}}]}": 0,
		strings.ReplaceAll(other+"---\n"+own, "\n", "\r\n"):                 1,
	} {
		definitions, err := define(text)
		if err != nil || !reflect.DeepEqual(definitions[place], want) {
			t.Fatalf("%q gives %+v, %v", text, definitions, err)
		}
		for _, definition := range definitions {
			if _, err := definition.Parse(); err != nil {
				t.Errorf("%q: %v", definition.Text, err)
			}
		}
	}
	if _, err := define(other + "---\n" + own + "- filtre: x\n"); err == nil || !strings.HasPrefix(err.Error(), "jobs.yaml:8:3:") {
		t.Errorf("got %v", err)
	}
	t.Setenv("IN", "in")
	want.Variables = nil
	if _, err := want.Parse(); err == nil {
		t.Error("Parse read the environment")
	}
}

func TestPathsBecomeAbsolute(t *testing.T) {
	spec := defined(t, `
rejects: bad.jsonl
steps:
- read: {url: "logs/*.log", replay: {trace: load.csv}}
- write: {url: out/}
- read: {url: "tcp://:9000?listen=true"}
- write: {url: "tcp://[::1]:9001"}
- read: {url: /in}
- write: {url: -}`)
	got := []string{spec.Rejection.URL(), spec.Steps[0].Operation.(*pipeline.Read).Replay.Trace}
	for _, step := range spec.Steps {
		switch o := step.Operation.(type) {
		case *pipeline.Read:
			got = append(got, fmt.Sprint(o.URL, " ", o.Connector, " ", step.Endless))
		case *pipeline.Write:
			got = append(got, fmt.Sprint(o.URL, " ", o.Connector))
		}
	}
	want := []string{
		"/home/[me]/bad.jsonl", "/home/[me]/load.csv", `/home/\[me]/logs/*.log <nil> true`, "/home/[me]/out/ <nil>",
		"tcp://:9000?listen=true tcp://127.0.0.1:9000?listen=true true",
		"tcp://[::1]:9001 tcp://[::1]:9001", "/in <nil> false", "- <nil>",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBadSocketsAreRefusedWithoutEchoingAPassword(t *testing.T) {
	for read, want := range map[string]string{
		`url: "tcp://me:hunter2@host:1"`: "no user or password", `url: "tcp://me:hunter2/x@host:1"`: "%2F",
		`url: "tcp://me:1?hunter2@host:1"`: "tcp://host:port", `url: "tcp://me:hunter2"`: "tcp://host:port",
		`url: "generate://me:hunter2@text"`: "no user or password", `url: "tcp://host:0"`: "from 1 to 65535",
		`url: "tcp://host:1?listn=true"`: `"listen"`, `url: "tcp://host:1", follow: true`: `remove "follow"`,
	} {
		_, err := define("steps: [{read: {" + read + "}}, {write: {url: -}}]")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", read, err)
		}
	}
}

func FuzzEveryDefinitionParses(f *testing.F) {
	f.Add("# first\n" + counting + "\n# next\n--- # b\nname: b\n" + counting + "...\n")
	f.Add("--- {steps: [{read: {url: \"tcp://:1\"}}, {write: {url: ${IN}}}]}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		definitions, _ := define(text)
		for _, definition := range definitions {
			if _, err := definition.Parse(); err != nil {
				t.Fatalf("%q: %v", definition.Text, err)
			}
		}
	})
}
