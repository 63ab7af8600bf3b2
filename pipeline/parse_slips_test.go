package pipeline_test

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestASlipIsRefusedInAFileAndKeptInAStoredDefinition(t *testing.T) {
	const read, write = "{read: {url: in.json, fields: {at: time}}}, ", ", {write: {url: -}}"
	for _, steps := range []string{
		read + "{write: {url: ~/out.xls}}",
		read + "{aggregate: {by: [at], window: {tumble: 1d}}}" + write,
		read + `{map: {day: 2024-03-01, text: 'formatTime(at, "2006-MM")'}}` + write,
		`{read: {url: in.json, fields: {at: {type: time, layout: "2006-MM"}}}}` + write,
	} {
		stored := pipeline.Definition{Name: "a", File: "a.yaml", Directory: "/srv", Text: "steps: [" + steps + "]"}
		if _, err := pipeline.Define(stored.File, []byte(stored.Text), nil, stored.Directory); err == nil {
			t.Errorf("a file may have %s", steps)
		}
		if _, err := stored.Parse(); err != nil {
			t.Error(err)
		}
	}
}

func TestWhatOnlyLooksLikeASlipIsAccepted(t *testing.T) {
	const write = ", {write: {url: -}}"
	for _, steps := range []string{
		"{read: {url: ./~/in.log}}, {write: {url: './s3:/12:30.log'}}",
		"{read: {url: 'kafka/*.log'}}, {write: {url: '2024-05-06T12:30/'}}",
		"{read: {url: in.json, follow: true, fields: {at: time}}}, {aggregate: {by: [at], window: {tumble: 1d}}}" + write,
		"{read: {url: /dev/stdin, fields: {at: time}}}, {aggregate: {by: [at], window: {tumble: 1d}}}" + write,
		"{read: {url: in.json, fields: {at: time}}}, {aggregate: {by: [at], window: {count: 5}}}" + write,
		`{read: {url: in.json, fields: {at: time}}}, {map: {n: 2024-1, text: 'formatTime(at, "20060102 1504 MST")'}}` + write,
	} {
		if _, err := pipeline.Define("a.yaml", []byte("steps: ["+steps+"]"), nil, "/srv"); err != nil {
			t.Error(err)
		}
	}
}
