package view

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestJSONLeavesOutTheCountsThatFlinkDoesNotTell(t *testing.T) {
	picture := Picture{Spec: &pipeline.Spec{}}
	picture.Record.Checkpoint.Records.Read = 7
	for want, flink := range map[string]*pipeline.Flink{
		`{"read":7,"written":0,"rejected":0,"late":0}`: nil, `{"only_read":true,"read":7}`: {},
	} {
		picture.Spec.Flink = flink
		var received Records
		sent, err := json.Marshal(picture.Summary().Records)
		err = errors.Join(err, json.Unmarshal(sent, &received))
		if printed, _ := json.Marshal(received); err != nil || string(printed) != want {
			t.Errorf("got %s and %v, want %s", printed, err, want)
		}
	}
}
