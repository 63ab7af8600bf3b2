package pipeline_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// harmless returns the copy of a pipeline whose sources each gave 1000 records over span, as a worker would get it.
func harmless(t *testing.T, text string, span time.Duration, rate float64) (pipeline.Definition, *pipeline.Spec) {
	t.Helper()
	definitions, err := define(text)
	if err != nil {
		t.Fatal(err)
	}
	recording := &pipeline.Recording{Span: span}
	for range defined(t, text).Sources() {
		recording.Tracks = append(recording.Tracks, pipeline.Track{Records: 1000, Lines: 1000})
	}
	var received pipeline.Definition
	sent, err := json.Marshal(definitions[0].TrialCopy("trial", recording, pipeline.Trial{Rate: rate}))
	if err == nil {
		err = json.Unmarshal(sent, &received)
	}
	if err != nil {
		t.Fatal(err)
	}
	spec, err := received.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return received, spec
}

func TestAHarmlessCopyHoldsNoAddress(t *testing.T) {
	_, spec := harmless(t, `
rejects: s3://real/rejects/
tuning: auto
steps:
  - {name: a, read: {url: "kafka://real/real?group=real", format: lines}}
  - {name: b, read: {url: "mqtt://real/real?client_id=real", format: lines}}
  - {name: c, read: {url: "tcp://real:1", format: lines}}
  - {name: d, read: {url: real.txt, follow: true}}
  - {name: all, from: [a, b, c, d], filter: "true"}
  - {from: all, write: {url: "kafka://user:${UNSET}@real/out"}}
  - {from: all, write: {url: "mqtt://real/out"}}
  - {from: all, write: {url: "https://real/real"}}
  - {from: all, write: {url: "tcp://real:2"}}
  - {from: all, write: {url: "hdfs://real/real/"}}
  - {from: all, write: {url: real/}}
`, 0, 100)
	ends := []any{spec.Rejection}
	var discards []pipeline.Discard
	for _, step := range spec.Steps {
		switch end := step.Operation.(type) {
		case *pipeline.Read:
			ends = append(ends, end.URL, end.Connector)
		case *pipeline.Write:
			if broker := end.Broker(); broker != nil {
				broker.Envelope = nil // It has a function, and only a topic's name.
			}
			ends, discards = append(ends, end.URL, end.Connector), append(discards, end.Discard)
		}
	}
	if spelled, err := json.Marshal(ends[1:]); err != nil || strings.Contains(string(spelled)+spec.Rejection.URL(), "real") {
		t.Errorf("the copy has %s and %s (%v)", spelled, spec.Rejection.URL(), err)
	}
	const later, now = pipeline.DiscardAtCheckpoint, pipeline.DiscardAtOnce
	if !reflect.DeepEqual(discards, []pipeline.Discard{later, now, now, now, later, later}) || spec.Tunes {
		t.Errorf("its sinks publish as %v, and Tunes is %v", discards, spec.Tunes)
	}
}

func TestACopyThatHasLostItsTrialIsRefused(t *testing.T) {
	definition, _ := harmless(t, "steps: [{read: {url: in.txt}}, {write: {url: real.txt}}]", 0, 100)
	definition.Rehearsal = nil
	if _, err := definition.Parse(); err == nil {
		t.Error("a worker that does not know the field would run the real pipeline")
	}
}

const twoSources = `
steps:
  - {name: a, read: {url: a.jsonl, fields: {id: int, at: time}, time: at}}
  - {name: b, read: {url: b.jsonl, fields: {id: int, then: time}, time: then, FOLLOW}}
  - join: {with: a, on: [id], WITHIN}
  - write: {url: "-"}
`

func TestWhichSourcesAreStreamsAndWhichLoop(t *testing.T) {
	for _, test := range []struct {
		name, follow, within string
		endless              bool
		rates                [2]float64
	}{
		{"files are streams", "follow: false", "within: 1s", true, [2]float64{50, 50}},
		{"a file beside a stream is a table", "follow: true", "within: 1s", true, [2]float64{0, 100}},
		{"steps that need an end keep it", "follow: false", "kind: inner", false, [2]float64{50, 50}},
	} {
		_, spec := harmless(t, strings.NewReplacer("FOLLOW", test.follow, "WITHIN", test.within).Replace(twoSources), time.Minute, 100)
		reads := spec.Reads()
		if rates := [2]float64{reads[0].Playback.Rate, reads[1].Playback.Rate}; rates != test.rates || spec.Endless() != test.endless {
			t.Errorf("%s: the rates are %v, and endless is %v", test.name, rates, spec.Endless())
		}
	}
}

func TestThePaceOfEventTime(t *testing.T) {
	const windowed = `
steps:
  - read: {url: in.jsonl, fields: {at: time}, time: at}
  - aggregate: {window: {tumble: 1m}, compute: {n: count()}}
  - write: {url: "-"}
`
	joined := strings.NewReplacer("FOLLOW", "follow: false", "WITHIN", "within: 1h").Replace(twoSources)
	for _, test := range []struct {
		name, text string
		span, lap  time.Duration
	}{
		{"the recording's own", windowed, 10 * time.Second, 10 * time.Second},
		{"a window lasts two seconds", windowed, time.Hour, 30 * time.Second},
		{"the clock's, if all times are one", windowed, 0, time.Second},
		{"the laps of a join do not meet", joined, time.Minute, time.Hour + time.Minute},
	} {
		_, spec := harmless(t, test.text, test.span, 1000)
		playback := spec.Reads()[0].Playback
		if lap := time.Duration(playback.EventTime(1000, 0) - playback.EventTime(999, 0)); lap.Round(time.Millisecond) != test.lap {
			t.Errorf("%s: a lap adds %v, want %v", test.name, lap, test.lap)
		}
	}
}

func TestARecordingComesBackWholeOrIsRefused(t *testing.T) {
	piece := pipeline.Piece{Name: "in", Text: []byte("a\n"), Records: 1, Lines: 1}
	recording := &pipeline.Recording{Tracks: []pipeline.Track{{Records: 1, Lines: 1, Pieces: []pipeline.Piece{piece}}}, Rate: 5}
	encoded := recording.Encode()
	if decoded, err := pipeline.DecodeRecording(encoded); err != nil || !reflect.DeepEqual(decoded, recording) {
		t.Errorf("got %+v, %v", decoded, err)
	}
	recording.Tracks[0].Pieces = nil
	if _, err := pipeline.DecodeRecording(recording.Encode()); err == nil {
		t.Error("a track of records with no text is taken")
	}
	for size := range encoded {
		if _, err := pipeline.DecodeRecording(encoded[:size]); err == nil {
			t.Errorf("its first %d bytes pass for a recording", size)
		}
	}
}
